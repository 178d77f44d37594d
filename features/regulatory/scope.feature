Feature: What is not reported is excluded with a reason, or held with every reason

  Scenario: Spot is out of scope
    When a spot deal is booked
    Then it stands as "excluded", because "spot is out of scope"
    And the ARM was sent nothing
    And every trade is accounted for

  Scenario Outline: Only a deliverable forward is a commercial payment
    Given the client's forwards are for commercial payments
    When <trade> is booked
    Then it stands as "<state>"

    Examples:
      | trade     | state    |
      | a forward | excluded |
      | an NDF    | reported |
      | an option | reported |

  Scenario: An instrument with no venue-traded underlying is out of scope
    Given the instrument has no venue-traded underlying
    When an option is booked
    Then it stands as "excluded", because "traded on a venue"

  Scenario: Nothing is invented
    Given reference data lacks the instrument
    And reference data has a mistyped LEI
    When an option with no execution time is booked
    Then it stands as "held", because "execution time is not known"
    And it stands as "held", because "no instrument VANILLAOPTION/GBPUSD"
    And it stands as "held", because "no valid LEI"
    And the alerts are "reports-held"
    And the ARM was sent nothing

  Scenario: A held trade goes by itself when reference data changes
    Given reference data lacks the instrument
    And an option is booked
    When reference data is put right
    Then it stands as "reported"
    And no alert is open

  Scenario: A person supplies what the source lacks
    Given an option with no execution time is booked
    When a person sets execution_time to "2025-03-04T08:59:00.000001+01:00"
    Then it stands as "reported"
    And the trail says who did it and why

  Scenario: A person's correction gives way when the source changes that term
    Given an option is booked
    And a person sets price to "0.5 USD"
    When its premium changes
    Then the report says that the client buys 250000.00 GBP at 0.0200 USD

  Scenario: Terms that contradict each other are not reported
    When a forward whose amounts disagree with its rate is booked
    Then it stands as "held", because "do not agree"

  Scenario: A leg that the feed refused counts as held until it is fixed
    When the feed refuses a leg
    Then the status counts 1 "held"
    And every trade is accounted for
    When the leg is fixed
    Then the status counts 0 "held"

  Scenario: The clocks run for what is held, in review or a dead letter
    Given an option with no execution time is booked
    And the feed refuses a leg
    And an unreadable message arrives
    When 7 minutes pass
    Then on the internal clock 3 are at risk and 0 late
    When 10 minutes pass
    Then on the internal clock 0 are at risk and 3 late
    And on the legal clock 0 are at risk and 0 late
    When 2400 minutes pass
    Then on the legal clock 0 are at risk and 3 late
    And every trade is accounted for
