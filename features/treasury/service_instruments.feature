Feature: BOS's serialised instruments reach Quantum once each, and in order

  Background:
    Given Quantum has a client and a deal set

  Scenario: A row of many instruments gives one message for each
    When row 1 says "create A, create B"
    Then Quantum is sent "create A, create B"
    And the key and the source of B name row 1 and index 1

  Scenario: A row that comes again gives nothing
    When row 1 says "create A"
    And row 2 says "update A"
    And every message comes again
    Then Quantum is sent "create A, update A"

  Scenario Outline: Each of BOS's actions has one meaning
    When row 1 says "create A"
    And row 2 says "<action> <record>"
    Then Quantum is sent "create A, <meaning> <record>"

    Examples:
      | action    | record | meaning |
      | create    | B      | create  |
      | update    | A      | update  |
      | delete    | A      | delete  |
      | drawdown  | B      | create  |
      | rollback  | A      | delete  |
      | fixrate   | A      | update  |
      | feeupdate | A      | update  |
      | cancelfee | A      | delete  |

  Scenario: An unknown action is held, with only what depends on it
    When row 1 says "create A, novate B, create C on B, create D"
    Then Quantum is sent "create A, create D"
    And one dead letter says "Instrument 1 of row 1 has the unknown action 'novate'."
    And C waits for "fxDeal:B"

  Scenario: Replaying a row repeats none of its other instruments
    When row 1 says "create A, novate B"
    And an operator replays the dead letters
    Then Quantum is sent "create A"
    And one dead letter says "unknown action"

  Scenario Outline: A malformed message is a dead letter and stops nothing else
    When <message> arrives
    And row 2 says "create A"
    Then Quantum is sent "create A"
    And one dead letter says "<reason>"

    Examples:
      | message                   | reason                      |
      | a message that is no JSON | Not a Debezium change event |
      | a row of an unknown type  | unknown instrument type     |
      | a row that holds no list  | a list of instruments       |
      | an instrument with no id  | has no usable id            |
      | a nested instrument       | has a list or an object     |

  Scenario: A record waits for what it refers to
    When row 2 says "create B on A"
    Then B waits for "fxDeal:A"
    When row 1 says "create A"
    Then Quantum is sent "create A, create B"

  Scenario: Changes that wait go in order, and none is dropped
    When row 2 says "create B on A"
    And row 3 says "update B on A"
    And row 1 says "create A"
    Then Quantum is sent "create A, create B, update B"

  Scenario: An update that overtakes its creation is not lost
    When row 2 says "update A"
    Then A waits for "fxDeal:A"
    When row 1 says "create A"
    Then Quantum is sent "create A"
    And the key and the source of A name row 2 and index 0

  Scenario: A record that predates the service can be seeded
    When row 1 says "update A, delete B"
    And an operator seeds A
    And an operator seeds B
    Then Quantum is sent "update A, delete B"

  Scenario: Deletion goes in reverse
    When row 1 says "create A, create B on A"
    And row 3 says "delete A"
    Then A waits for "the deletion of what refers to fxDeal:A"
    When row 2 says "delete B"
    Then Quantum is sent "create A, create B, delete B, delete A"

  Scenario: A record that is deleted while it waits is never sent
    When row 1 says "create B on A"
    And row 2 says "delete B"
    And row 3 says "create A"
    Then Quantum is sent "create A"
    And nothing waits

  Scenario: Nothing waits for ever without an alert
    When row 1 says "create B on A"
    And 25 hours pass
    Then an alert says "Needs fxDeal:A"

  Scenario: A record that is seeded while its creation waits is not created again
    When row 1 says "create B on A"
    And an operator seeds B
    And an operator seeds A
    Then Quantum is sent "update B"
    And nothing waits
