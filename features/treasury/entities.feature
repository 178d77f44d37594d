Feature: The entity and branch of a broker deal
  Days count from the start of the year. "Reports" lists every event of the deal, in order.

  Background:
    Given client Acme joins EPUK-ES on day 0
    And client Bolt joins EPBE-FR on day 0
    And spot_deal:1 is booked for Acme on day 5
    And spot_deal:2 is booked for Bolt on day 5

  Scenario: A deal with no trade belongs to the house
    When the deal is booked
    Then the reports are "EPUK/EPUK-UK"

  Scenario: A deal takes the branch of its trade
    When the deal is booked
    And allocation 1 gives it spot_deal:1 on day 6
    Then the reports are "EPUK/EPUK-UK, EBU LP/EPUK-ES"

  Scenario: A mirror deal belongs to the house, whatever its allocations
    When allocation 1 gives it spot_deal:1 on day 6
    And the deal is booked as a mirror
    Then the reports are "EPUK/EPUK-UK"

  Scenario: The trade allocated last decides, and removing it falls back to the one before
    When allocation 1 gives it spot_deal:2 on day 7
    And allocation 2 gives it spot_deal:1 on day 6
    And the deal is booked
    And allocation 1 is removed
    And allocation 2 is removed
    Then the reports are "EBU LP/EPBE-FR, EBU LP/EPUK-ES, EPUK/EPUK-UK"

  Scenario: Allocations of one moment are ordered by id
    When allocation 10 gives it spot_deal:2 on day 6
    And allocation 9 gives it spot_deal:1 on day 6
    And the deal is booked
    Then the reports are "EBU LP/EPBE-FR"

  Scenario Outline: A trade has its client's branch at its creation, even if the news comes late
    When allocation 1 gives it spot_deal:1 on day 6
    And the deal is booked
    And client Acme moves to EPBE-ES on day <day>
    Then the reports are "<reports>"

    Examples:
      | day | reports                        |
      | 4   | EBU LP/EPUK-ES, EBU LP/EPBE-ES |
      | 5   | EBU LP/EPUK-ES, EBU LP/EPBE-ES |
      | 6   | EBU LP/EPUK-ES                 |

  Scenario Outline: Drawdowns and settlements take their forward's branch
    When client Acme moves to EPBE-ES on day 10
    And <kind>:7 of forward 3 is booked on day 20
    And allocation 1 gives it <kind>:7 on day 21
    And the deal is booked
    Then the deal waits for "forward_deal:3"
    When forward_deal:3 is booked for Acme on day 5
    Then the reports are "EBU LP/EPUK-ES"

    Examples:
      | kind           |
      | drawdown       |
      | fx_settlement  |
      | ndf_settlement |

  Scenario: An allocation waits for its deal, its trade, its client and the client's history
    When allocation 1 gives it spot_deal:9 on day 6
    Then the deal waits for "broker_deal:1"
    When the deal is booked
    Then the deal waits for "spot_deal:9"
    When spot_deal:9 is booked for Cole on day 5
    Then the deal waits for "client:Cole"
    When a snapshot shows client Cole in EPBE-DE on day 30
    Then the deal waits for "history:Cole"
    When history puts Cole in EPUK-DE from day 1 to day 5, then in EPUK-NL
    Then the reports are "EBU LP/EPUK-NL"

  Scenario: A long wait raises an alert, which closes when the trade comes
    When allocation 1 gives it spot_deal:9 on day 6
    And the deal is booked
    And 24 hours pass
    Then there is an alert
    When spot_deal:9 is booked for Acme on day 5
    Then the reports are "EBU LP/EPUK-ES"

  Scenario: An unreadable allocation holds its deal back until an operator deals with it
    When an allocation arrives with an unreadable time
    And the deal is booked
    Then the deal waits for "dead-letter"
    When an operator discards the dead letter
    Then the reports are "EPUK/EPUK-UK"

  Scenario: An event goes out when its content changes, and only then
    When the deal is booked
    And the deal is saved with the rate 1.2650
    And the deal is saved with the rate 1.3
    And the deal is deleted
    And allocation 1 gives it spot_deal:1 on day 6
    Then the reports are "EPUK/EPUK-UK, EPUK/EPUK-UK, deleted"

  Scenario: A published deal is seen to wait for a new allocation's trade, and is then corrected
    When the deal is booked
    And allocation 1 gives it spot_deal:9 on day 6
    Then its one report stands while it waits for "spot_deal:9"
    When spot_deal:9 is booked for Acme on day 5
    Then the reports are "EPUK/EPUK-UK, EBU LP/EPUK-ES"
    And the last report is dated day 6
