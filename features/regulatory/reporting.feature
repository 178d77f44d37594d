Feature: Each reportable trade has one live report, with its latest content

  Scenario: An option is reported with its holder as the buyer
    When an option is booked
    Then the ARM was sent "new"
    And the report says that the client buys 250000.00 GBP at 0.0164 USD

  Scenario: A forward's buyer receives the alphabetically first currency
    When a forward is booked
    Then the report says that the client buys 250000.00 GBP at 1.2650 USD

  Scenario: A correction is a cancellation and then a new report, under one TRN
    Given an option is booked
    When its premium changes
    Then the ARM was sent "new cancel new"
    And the report says that the client buys 250000.00 GBP at 0.0200 USD

  Scenario: An update that changes nothing reported sends nothing
    Given an option is booked
    When its portfolio changes
    And the topic is replayed from the start
    Then the ARM was sent "new"

  Scenario Outline: A trade that is gone is cancelled
    Given an option is booked
    When it is <gone>
    Then the ARM was sent "new cancel"
    And it stands as "cancelled"

    Examples:
      | gone     |
      | deleted  |
      | replaced |

  Scenario: A changed notional may be a new transaction
    Given an option is booked
    When its notional changes
    Then it stands as "review", because "may be a new transaction"
    And the ARM was sent "new"
    When a person resends it
    Then the ARM was sent "new cancel new"
    And the trail says who did it and why

  Scenario: An early termination leaves the report and asks a person
    Given an option is booked
    When it is terminated
    Then it stands as "review", because "ended early"
    When a person dismisses it
    Then it stands as "reported"
    And the ARM was sent "new"

  Scenario: A person's cancellation outlasts later updates
    Given an option is booked
    When a person cancels it
    And its premium changes
    Then the ARM was sent "new cancel"
    When a person resends it
    Then the ARM was sent "new cancel new"

  Scenario: An execution time in the future is flagged and never altered
    When an option is booked with a time 900 seconds ahead
    Then it is flagged as clock skew
    And the report has the source's time

  Scenario: Polling delay is not skew
    When an option is booked with a time -300 seconds ahead
    Then it is not flagged as clock skew
