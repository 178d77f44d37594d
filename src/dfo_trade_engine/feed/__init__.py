"""The main job: publishes what changes in ICE."""
