Feature: Trades from ICE reach Quantum

  Background:
    Given Quantum has a client and a deal set

  Scenario: The first sight of a trade is its creation, after a deal set for its package
    When version 3 of an option arrives
    And version 4 of an option arrives
    Then Quantum is sent "create package, create option, update option"
    And on exercise Ebury buys "USD 316250.00" and sells "GBP 250000.00"

  Scenario Outline: A deleted or replaced leg is a deletion
    When version 1 of an option arrives
    And version 2 of an option arrives <as>
    Then Quantum is sent "create package, create option, delete option"

    Examples:
      | as          |
      | as deleted  |
      | as replaced |

  Scenario: A leg that is first seen deleted is not sent
    When version 2 of an option arrives as deleted
    Then Quantum is sent nothing
    And nothing waits

  Scenario: A live trade from before the start is created, whenever the gateway's cut-over is
    When version 1 of an option arrives from before the start
    And version 2 of an option arrives
    Then Quantum is sent "create package, create option, update option"
    And no cut-over applies to them

  Scenario: A trade that an operator has seeded is not created again
    When an operator seeds EBFX60418337001
    And version 1 of an option arrives from before the start
    Then Quantum is sent "create package, update option"

  Scenario: A trade that matured before the start is left out, and is created if it then changes
    When version 1 of an option arrives that matured before the start
    Then Quantum is sent nothing
    When version 2 of an option arrives
    Then Quantum is sent "create package, create option"

  Scenario: An operator can have matured trades sent
    When the service is told to send ICE's history
    And version 1 of an option arrives that matured before the start
    Then Quantum is sent "create package, create option"

  Scenario: BOS's own trades on the topic are not booked twice
    When version 1 of an option arrives from BOS
    Then Quantum is sent nothing

  Scenario: Incomplete terms are held where they can be seen, and never guessed
    When version 1 of an option arrives with no value date
    Then the option waits for its "valueDate"
    When version 2 of an option arrives
    Then Quantum is sent "create package, create option"
    And nothing waits

  Scenario: A trade waits for BOS to report its client
    When version 1 of an option arrives for a stranger
    Then option waits for "counterparty:EBPCLI99999"

  Scenario: Status shows the trades that an open ICE failure holds
    When the option's leg fails in ICE
    Then the status and the trace show the option as held by "amount-invalid"
    When the failure is resolved
    Then the status shows no held trade
