Feature: Deals that the treasury service builds
  BOS is Ebury's back-office system, and Quantum the treasury management system. Once the
  treasury service owns a kind of deal, it builds Quantum's records of that kind from the
  changes to BOS's tables. The other kinds still reach Quantum when BOS itself reports them.

  Background:
    Given Quantum has a client and a deal set

  Rule: Quantum's record follows the deal in BOS
    A deal is sent only when all its terms are known, and nothing is guessed.

    Scenario: A cancelled deal is deleted
      Given the service owns spot deals
      When a spot deal is booked
      And the spot deal is cancelled
      And the service reads the changes to BOS's tables
      Then Quantum is sent:
        | change   | record        | from        |
        | creation | the spot deal | the service |
        | deletion | the spot deal | the service |

    Scenario: A deal with a blank term is held until it is filled in
      Given the service owns spot deals
      When a spot deal is booked with no rate
      And the service reads the changes to BOS's tables
      Then the spot deal waits for its rate
      When the spot deal is given a rate
      And the service reads the changes to BOS's tables
      Then Quantum is sent:
        | change   | record        | from        |
        | creation | the spot deal | the service |

  Rule: A deal that was entered before the start is in Quantum already
    The start is the date from which the service reports. What counts is when the deal was
    entered in BOS, and not its trade date.

    Scenario: An old deal is not booked again, and a later change to it is an update
      Given the service owns spot deals
      When a snapshot of BOS's tables shows a spot deal from before the start
      And the service reads the changes to BOS's tables
      Then Quantum is sent nothing
      When the spot deal is amended
      And the service reads the changes to BOS's tables
      Then Quantum is sent:
        | change | record        | from        |
        | update | the spot deal | the service |

    Scenario: A back-dated hedge is new, and is created
      A hedge is a broker deal: one that Ebury makes with a liquidity provider.

      Given the service owns broker deals
      When a hedge is entered with a trade date before the start
      And the service reads the changes to BOS's tables
      Then Quantum is sent:
        | change   | record    | from        |
        | creation | the hedge | the service |

  Rule: A deal waits for the trade that it belongs to, whoever owns that trade
    Quantum refuses a record that refers to one that it lacks.

    Scenario: A hedge waits for the client's trade
      Given the service owns broker deals
      When a spot deal is booked
      And the spot deal is hedged
      And the service reads the changes to BOS's tables
      Then Quantum is sent nothing
      When BOS reports
      Then Quantum is sent:
        | change   | record        | from        |
        | creation | the spot deal | BOS         |
        | creation | the hedge     | the service |

    Scenario Outline: A settlement is a kind of its own, and follows its forward
      An NDF is a non-deliverable forward, which is settled in cash.

      Given the service owns <kind>s
      When a forward is booked with an <kind>
      And the service reads the changes to BOS's tables
      Then Quantum is sent nothing
      When BOS reports
      Then Quantum is sent:
        | change   | record         | from        |
        | creation | the forward    | BOS         |
        | creation | the settlement | the service |
      And the settlement is marked as an <kind>

      Examples:
        | kind           |
        | FX settlement  |
        | NDF settlement |
