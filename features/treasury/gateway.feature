Feature: The Quantum gateway
  Instruments reach Quantum once, in order, and never before what they depend on.

  Background:
    Given the gateway is live, with the cut-over at 2025-01-01

  Scenario: A message that comes again is imported once
    When "create dealSet:A, create fxDeal:1 in dealSet:A, create dealSet:A" are delivered
    And "create fxDeal:1 in dealSet:A" is delivered
    Then Quantum has imported "create dealSet:A, create fxDeal:1"
    And Quantum has refused nothing

  Scenario: A refused file holds what depends on it, and nothing else, until it is retried
    Given Quantum refuses DEALSET:A
    When "create dealSet:A" is delivered
    And "create fxDeal:1 in dealSet:A, create cashFlow:1 in fxDeal:1, create dealSet:B" are delivered
    Then Quantum has imported "create dealSet:B"
    And the alert "quantum-file-failed" is open
    When the cause is put right and an operator retries the file
    Then Quantum has imported "create dealSet:B, create dealSet:A, create fxDeal:1, create cashFlow:1"
    And no alert is open

  Scenario: A deletion waits for the deletion of what refers to it
    When "create dealSet:A, create fxDeal:1 in dealSet:A" are delivered
    Given Quantum refuses FXDEAL:1
    When "delete fxDeal:1 in dealSet:A" is delivered
    And "delete dealSet:A" is delivered
    And the cause is put right and an operator retries the file
    Then Quantum has imported "create dealSet:A, create fxDeal:1, delete fxDeal:1, delete dealSet:A"

  Scenario: A deletion waits for a deal that is moving out of it
    When "create dealSet:A, create dealSet:B, create fxDeal:1 in dealSet:A" are delivered
    Given Quantum refuses FXDEAL:1
    When "update fxDeal:1 in dealSet:B" is delivered
    And "delete dealSet:A" is delivered
    And the cause is put right and an operator retries the file
    Then Quantum has imported "create dealSet:A, create dealSet:B, create fxDeal:1, update fxDeal:1, delete dealSet:A"

  Scenario: A refused update does not hold the records that merely refer to its record
    When "create dealSet:A" is delivered
    Given Quantum refuses DEALSET:A
    When "update dealSet:A" is delivered
    And "create fxDeal:1 in dealSet:A" is delivered
    Then Quantum has imported "create dealSet:A, create fxDeal:1"

  Scenario Outline: An instrument that cannot be written truly is a dead letter, and holds only its dependants
    When the creation of dealSet:A comes with <fault>
    And "create fxDeal:1 in dealSet:A, update dealSet:A, create dealSet:B" are delivered
    Then Quantum has imported "create dealSet:B"
    And the dead letter says "<reason>"
    And the alert "dead-letters" is open

    Examples:
      | fault                           | reason                   |
      | a line break in its amount      | 'amount' holds           |
      | a separator in its amount       | 'amount' holds           |
      | a foreign digit in its amount   | 'amount' holds           |
      | a number in place of its amount | Not a valid Instrument   |
      | an unknown schema version       | schemaVersion 1, not 2   |

  Scenario: A replayed dead letter keeps its place
    When the creation of dealSet:A comes with a line break in its note
    And "create fxDeal:1 in dealSet:A" is delivered
    And the note is made free text and an operator replays the dead letter
    Then Quantum has imported "create dealSet:A, create fxDeal:1"
    And no alert is open

  Scenario: A shadow never reaches Quantum, and going live sends just what came after the cut-over
    Given the gateway is still a shadow
    When "create dealSet:old at 2024-12-31T23:59:59Z, create dealSet:new at 2025-01-01T00:00:00Z" are delivered
    Then Quantum has imported nothing
    And the shadow has 2 records
    When the gateway goes live
    Then Quantum has imported "create dealSet:new"

  Scenario: What the legacy path never sends goes even if it is from before the cut-over
    When "create aggregate:fees only-ours-at 2024-12-31T00:00:00Z, update aggregate:fees" are delivered
    Then Quantum has imported "create aggregate:fees, update aggregate:fees"
