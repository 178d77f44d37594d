Feature: Each type has one owner, and a change of owner loses and repeats nothing

  Background:
    Given Quantum has a client and a deal set

  Scenario: BOS is the owner until an operator says otherwise
    When a spot is booked
    And the change events are read
    Then Quantum is sent nothing
    When BOS's rows are read
    Then Quantum is sent "create spot from BOS"

  Scenario: A switch is recorded with its position, its author and its reason
    When the service is given "fxDeal/spot"
    Then the status shows who switched "fxDeal/spot", why and where

  Scenario: A new owner that is ahead sends what the old one had yet to
    When a spot is booked
    And the change events are read
    And the service is given "fxDeal/spot"
    And BOS's rows are read
    Then Quantum is sent "create spot from the service"

  Scenario: A new owner that is behind repeats nothing
    When a spot is booked
    And the spot is amended
    And BOS's rows are read
    And the service is given "fxDeal/spot"
    And the change events are read
    Then Quantum is sent "create spot from BOS"

  Scenario: The way back loses and repeats nothing either
    When the service is given "fxDeal/spot"
    And a spot is booked
    And the change events are read
    And BOS is given "fxDeal/spot"
    And BOS's rows are read
    And the spot is amended
    And the change events are read
    And BOS's rows are read
    Then Quantum is sent "create spot from the service, update spot from BOS"

  Scenario: The old owner still answers for what happened before the switch
    When the service is given "fxDeal/spot"
    And a spot is booked
    And BOS is given "fxDeal/spot"
    And the change events are read
    Then Quantum is sent "create spot from the service"

  Scenario: The service sees through a record that BOS has never named
    When the service is given "fxDeal/spot"
    And a spot is booked
    And the change events are read
    And BOS is given "fxDeal/spot"
    And the spot is cancelled
    And the change events are read
    Then Quantum is sent "create spot from the service, delete spot from the service"

  Scenario: A snapshot of history is not booked again, and a later change to it is an update
    When the service is given "fxDeal/spot"
    And a spot from before the start is in a snapshot
    And the change events are read
    Then Quantum is sent nothing
    When the spot is amended
    And the change events are read
    Then Quantum is sent "update spot from the service"

  Scenario: A cancelled deal is deleted
    When the service is given "fxDeal/spot"
    And a spot is booked
    And the spot is cancelled
    And the change events are read
    Then Quantum is sent "create spot from the service, delete spot from the service"

  Scenario: A deal with a blank term is held until it is filled in
    When the service is given "fxDeal/spot"
    And a spot is booked with no rate
    And the change events are read
    Then the spot waits for its "rate"
    When the spot is amended
    And the change events are read
    Then Quantum is sent "create spot from the service"

  Scenario: A broker deal waits for its trade
    When the service is given "fxDeal/brokerDeal"
    And a spot is booked
    And the spot is hedged
    And the change events are read
    Then Quantum is sent nothing
    When BOS's rows are read
    Then Quantum is sent "create spot from BOS, create hedge from the service"

  Scenario: A hand-over never sends an older state of a broker deal after a newer
    When a spot is booked
    And the spot is hedged
    And the hedge is amended
    And BOS's rows are read
    And the service is given "fxDeal/brokerDeal"
    And the change events are read one at a time
    Then Quantum is sent "create spot from BOS, create hedge from BOS"

  Scenario: A back-dated broker deal is created
    When the service is given "fxDeal/brokerDeal"
    And a broker deal is entered with a trade date before the start
    And the change events are read
    Then Quantum is sent "create hedge from the service"

  Scenario: A change that is undone before BOS next reports does not stay in Quantum
    When a spot is booked
    And BOS's rows are read
    And the service is given "fxDeal/spot"
    And the spot is amended
    And the change events are read
    And BOS is given "fxDeal/spot"
    And the amendment is undone
    And the change events are read
    And BOS's rows are read
    Then Quantum is sent "create spot from BOS, update spot from the service, update spot from the service"

  Scenario Outline: Settlements have subtypes of their own, and follow their forward
    When the service is given "fxDeal/<subtype>"
    And a forward is booked with a row in <table>
    And the change events are read
    Then Quantum is sent nothing
    When BOS's rows are read
    Then Quantum is sent "create forward, create settlement"
    And the last has the subtype <subtype>

    Examples:
      | table          | subtype       |
      | fx_settlement  | fxSettlement  |
      | ndf_settlement | ndfSettlement |
