Feature: Aggregates and the daily instruments are two sums, sent when their period is over

  Background:
    Given Quantum has a client and a deal set
    When a spot is booked

  Scenario: Credits and debits are never netted
    When the service is given "aggregate/fee"
    And fees of "40.00, 2.50, -15.00" are booked
    Then Quantum is sent nothing
    When 24 hours pass
    Then the sums sent are "create 2024-03-04 GBP +42.5 -15"
    And no cut-over applies to them

  Scenario Outline: A longer period ends at midnight in London
    When aggregates are by the <period>
    And the service is given "aggregate/fee"
    And fees of "40.00" are booked
    And <hours> hours pass
    Then Quantum is sent nothing
    When 1 hours pass
    Then the sums sent are "create <first day> GBP +40 -0"

    Examples:
      | period | hours | first day  |
      | week   | 158   | 2024-03-04 |
      | month  | 661   | 2024-03-01 |

  Scenario: A late flow and a corrected one amend their period
    When the service is given "aggregate/fee"
    And fees of "40.00" are booked
    And 24 hours pass
    And fees of "-5.00" are booked
    And the last fee is corrected to "7.00"
    Then the sums sent are "create 2024-03-04 GBP +40 -0, update 2024-03-04 GBP +40 -5, update 2024-03-04 GBP +47 -0"

  Scenario: A flow that moves to another day leaves its old period
    When the service is given "endOfDayRecon"
    And fees of "40.00" are booked
    And 48 hours pass
    And the last fee is moved to the next day
    Then the sums sent are "create 2024-03-04 GBP +40 -0, create 2024-03-05 GBP +40 -0, delete 2024-03-04 GBP +0 -0"

  Scenario: A daily instrument is keyed on the business date, and sent once
    When the service is given "dealSetSpotBook"
    And 24 hours pass
    And every message comes again
    And 24 hours pass
    Then the sums sent are "create 2024-03-04 USD +1265 -0, create 2024-03-04 GBP +0 -1000"
