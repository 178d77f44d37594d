Feature: The ARM's answer is acted on, and a doubt is settled before anything is sent again

  Scenario: A missing decision maker is derived
    Given the ARM answers "CON-570"
    When an option dealt as an agent is booked
    Then the ARM was sent "new new"
    And it stands as "reported"

  Scenario Outline: A rejected report waits for a person or for new data, and goes again with no cancellation
    Given the ARM answers "<code>"
    When an option is booked
    Then it stands as "review", because "<code>"
    And the alerts are "reports-in-review"
    And the ARM was sent "new"
    When reference data gives the client another LEI
    Then the ARM was sent "new new"
    And it stands as "reported"

    Examples:
      | code    |
      | CON-070 |
      | CON-412 |

  Scenario: A rejected trade that is then deleted needs no cancellation
    Given the ARM answers "CON-070"
    And an option is booked
    When it is deleted
    Then the ARM was sent "new"
    And no alert is open

  Scenario: A report may be pending for days, with one message in flight
    Given the ARM answers "CON-411"
    And an option is booked
    When its premium changes
    And 4000 minutes pass
    Then it stands as "pending"
    And the ARM was sent "new"
    When the ARM is itself again
    Then the ARM was sent "new cancel new"

  Scenario: A lost reply is settled by asking
    Given the ARM drops its replies
    When an option is booked
    Then it stands as "reported"
    And the ARM was sent "new"

  Scenario: An outage loses nothing
    Given the ARM is down
    When an option is booked
    Then it stands as "in-doubt"
    And the alerts are "arm-failing"
    When the ARM is itself again
    Then the ARM was sent "new"
    And no alert is open

  Scenario: A duplicate proves success where our own attempt is in doubt
    Given the ARM takes the first file, drops its reply and forgets the file
    When an option is booked
    Then the ARM was sent "new new"
    And it stands as "reported"

  Scenario: Any other duplicate needs a person
    Given the ARM already holds a report under the TRN
    When an option is booked
    Then it stands as "review", because "CON-023"
    When a person resends it
    Then the ARM was sent "new cancel new"
    And it stands as "reported"

  Scenario: A whole file may be rejected
    Given the ARM's first feedback is a bare "RJCT"
    When an option is booked
    Then it stands as "review", because "The whole file was rejected"
    When a person resends it
    Then it stands as "reported"

  Scenario: A file that arrived corrupt goes again by itself
    Given the ARM's first feedback is a bare "CRPT"
    When an option is booked
    Then it stands as "reported"

  Scenario: Feedback that does not add up changes nothing
    Given the ARM's totals are wrong
    When an option is booked
    Then it stands as "in-doubt"
    And the alerts are "bad-feedback"
    When the ARM is itself again
    Then it stands as "reported"
    And the ARM was sent "new"
    And no alert is open
