"""The channels to Quantum (SFTP) and to its shadows (a folder, S3), and a placeholder layout."""
