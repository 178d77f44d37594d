Feature: A consumer acts on each event once
  Events are named by trade and version: "a2" is the second event of trade a.
  A state is the whole of a trade. A step makes sense only after the steps before it.

  Scenario: Repeats and older states change nothing
    When the states "a1 a2 a2 b1 a1" arrive
    Then the consumer has acted on "a1 a2 b1"
    And nothing is held

  Scenario: A field that the consumer does not know is ignored
    When a state arrives with a new field
    Then the consumer has acted on "a1"

  Scenario: A format that the consumer does not know is held loudly
    When a state arrives with a new schema version
    And the states "b1" arrive
    Then the consumer has acted on "b1"
    And the held messages are "dead"
    And an alert says "schemaVersion 1, not 2"

  Scenario: A bad event stops no other, and is replayed once the cause is put right
    Given the consumer refuses "b1"
    When the states "a1 b1 c1" arrive
    Then the consumer has acted on "a1 c1"
    When the cause is put right
    And an operator replays what is held
    Then the consumer has acted on "a1 c1 b1"
    And nothing is held

  Scenario: A held state never overwrites a newer one
    Given the consumer refuses "a1"
    When the states "a1 a2" arrive
    And the cause is put right
    And an operator replays what is held
    Then the consumer has acted on "a2"
    And nothing is held

  Scenario: An unexpected fault is tried again by itself
    Given the consumer crashes on "a1"
    When the states "a1" arrive
    And the cause is put right
    And 2 minutes pass
    Then the consumer has acted on "a1"

  Scenario: A fault that lasts makes a dead letter
    Given the consumer crashes on "a1"
    When the states "a1" arrive
    Then the held messages are "retrying"
    When 10 minutes pass
    Then the held messages are "dead"
    And an alert says "Dead letters: 1"

  Scenario: An outage holds nothing and loses nothing
    Given the database fails during "b1"
    When the states "a1 b1" arrive
    And 10 minutes pass
    Then nothing is held
    When the cause is put right
    Then the consumer has acted on "a1 b1"

  Scenario: Steps wait behind a held one of the same trade
    Given the consumer refuses "a1"
    When the steps "a1 a2 b1 a3" arrive
    Then the consumer has acted on "b1"
    And the held messages are "dead waiting waiting"
    When an operator discards the first
    Then the consumer has acted on "b1 a2 a3"
    And nothing is held
