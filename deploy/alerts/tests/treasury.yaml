rule_files: [../treasury.yaml]
tests:
  - name: a refused file and a dead letter fire when live, and not in a shadow
    interval: 1m
    input_series:
      - {series: 'dfo_quantum_files{mode="live", state="failed"}', values: 0x4 1x9 0x5}
      - {series: 'dfo_quantum_files{mode="shadow", state="failed"}', values: 1x20}
      - {series: 'dfo_quantum_instruments{mode="live", state="dead"}', values: 0x4 2x9 0x5}
      - {series: 'dfo_quantum_instruments{mode="shadow", state="dead"}', values: 2x20}
    alert_rule_test:
      - {alertname: DfoQuantumRefusedFile, eval_time: 3m}
      - alertname: DfoQuantumRefusedFile
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Quantum has refused a file, and its dependants are held. See `dfo treasury files`.
      - {alertname: DfoQuantumDeadLetters, eval_time: 7m}
      - alertname: DfoQuantumDeadLetters
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: An instrument cannot be written for Quantum. See `dfo held list quantum-live`.
      - {alertname: DfoQuantumRefusedFile, eval_time: 18m}
  - name: a stuck file fires, and a busy gateway does not
    interval: 1m
    input_series:
      - {series: 'dfo_quantum_files{mode="live", state="staged"}', values: 1x20}
      - {series: 'dfo_quantum_files{mode="live", state="uploaded"}', values: 7x20}
      - {series: 'dfo_quantum_instruments{mode="shadow", state="queued"}', values: 900x20}
      - {series: 'dfo_quantum_files{mode="shadow", state="uploaded"}', values: 0+3x20}
    alert_rule_test:
      - {alertname: DfoQuantumUploadsStuck, eval_time: 4m}
      - alertname: DfoQuantumUploadsStuck
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, mode: live}
            exp_annotations:
              summary: The live gateway has work and uploads nothing. Read its log.
  - name: a file that Quantum does not take fires after half an hour
    interval: 1m
    input_series:
      - {series: 'dfo_quantum_untaken_seconds{mode="live"}', values: 0+60x40}
    alert_rule_test:
      - {alertname: DfoQuantumNotImporting, eval_time: 29m}
      - alertname: DfoQuantumNotImporting
        eval_time: 32m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Quantum has left a file in its folder for half an hour. Check its import job.
