groups:
  - name: dfo-treasury
    rules:
      - alert: DfoQuantumRefusedFile
        expr: max by (namespace) (dfo_quantum_files{mode="live", state="failed"}) > 0
        labels: {severity: critical}
        annotations:
          summary: Quantum has refused a file, and its dependants are held. See `dfo treasury files`.
      - alert: DfoQuantumDeadLetters
        expr: max by (namespace) (dfo_quantum_instruments{mode="live", state="dead"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: An instrument cannot be written for Quantum. See `dfo held list quantum-live`.
      - alert: DfoQuantumUploadsStuck
        # The count uploaded tells a stuck gateway from a busy one.
        expr: |
          (
            max by (namespace, mode) (dfo_quantum_instruments{state="queued"}) > 0
            or max by (namespace, mode) (dfo_quantum_files{state=~"fixed|staged"}) > 0
          )
          and max by (namespace, mode) (dfo_quantum_files{state="uploaded"})
            == max by (namespace, mode) (dfo_quantum_files{state="uploaded"} offset 5m)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.mode }} gateway has work and uploads nothing. Read its log.
      - alert: DfoQuantumNotImporting
        expr: max by (namespace) (dfo_quantum_untaken_seconds) > 1800
        labels: {severity: warning}
        annotations:
          summary: Quantum has left a file in its folder for half an hour. Check its import job.
