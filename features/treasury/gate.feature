Feature: Nothing is sent before what it depends on

  Scenario: An update waits for its creation
    When "update 1" of trade A arrives
    Then nothing has been sent
    And operators see that A waits for "trade A"
    When the creation of trade A arrives
    Then "create A, update 1" have been sent

  Scenario: A second waiting update does not overwrite the first, and a fresh one does not overtake them
    When "update 1" of trade A arrives
    And "update 2" of trade A arrives
    And the creation of trade A arrives
    And "update 3" of trade A arrives
    Then "create A, update 1, update 2, update 3" have been sent

  Scenario: One trade's wait holds up no other
    When "update 1" of trade A arrives
    And the creation of trade B arrives
    And "update 2" of trade B arrives
    Then "create B, update 2" have been sent

  Scenario: A waiting update is kept until it has been sent
    When "update 1" of trade A arrives
    And the creation of trade A arrives, and sending fails
    And the creation of trade A arrives
    Then "create A, update 1" have been sent

  Scenario: Trades that predate the gate are seeded
    When "update 1" of trade A arrives
    And trade A is seeded
    And "update 2" of trade A arrives
    Then "update 1, update 2" have been sent

  Scenario: A creation that is withdrawn holds the updates after it
    When the creation of trade A arrives
    And trade A is withdrawn
    And "update 1" of trade A arrives
    Then operators see that A waits for "trade A"

  Scenario: Nothing waits for ever unnoticed
    When "update 1" of trade A arrives
    And 24 hours pass
    Then it is a dead letter with an alert
    When the creation of trade A arrives
    And an operator replays it
    Then "create A, update 1" have been sent
