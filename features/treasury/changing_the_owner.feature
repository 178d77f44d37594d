Feature: Changing the owner
  Quantum, the treasury management system, can learn of a deal in two ways. BOS, Ebury's
  back-office system, reports it in rows that it writes from time to time. Or the treasury service
  builds it from the changes to BOS's tables. Each kind of record has one owner, whose account
  is the one sent. Treasury moves the kinds to the service one by one, and can move them back.

  Background:
    Given Quantum has a client and a deal set

  Rule: BOS is the owner until an operator says otherwise
    The service follows both accounts all the time, so a switch takes effect at once.

    Scenario: Nothing has been switched
      When a spot deal is booked
      And the service reads the changes to BOS's tables
      Then Quantum is sent nothing
      When BOS reports
      Then Quantum is sent:
        | change   | record        | from |
        | creation | the spot deal | BOS  |

    Scenario: A switch is on record
      When an operator switches spot deals to the service
      Then the status shows who switched spot deals, why, and how far BOS's reports had been read

  Rule: A switch to the service loses nothing and repeats nothing
    The two accounts are seldom level, and nobody has to wait for either to catch up.

    Scenario: The service is ahead, and sends what BOS had yet to
      When a spot deal is booked
      And the service reads the changes to BOS's tables
      And an operator switches spot deals to the service
      And BOS reports
      Then Quantum is sent:
        | change   | record        | from        |
        | creation | the spot deal | the service |

    Scenario: The service is behind, and repeats nothing
      When a spot deal is booked
      And the spot deal is amended
      And BOS reports
      And an operator switches spot deals to the service
      And the service reads the changes to BOS's tables
      Then Quantum is sent:
        | change   | record        | from |
        | creation | the spot deal | BOS  |

    Scenario: An older state of a hedge is never sent after a newer one
      A hedge is a broker deal: one that Ebury makes with a liquidity provider.

      When a spot deal is booked
      And the spot deal is hedged
      And the hedge is amended
      And BOS reports
      And an operator switches broker deals to the service
      And the service reads the changes to BOS's tables one at a time
      Then Quantum is sent:
        | change   | record        | from |
        | creation | the spot deal | BOS  |
        | creation | the hedge     | BOS  |

    Scenario Outline: A change to a hedge that only BOS saw does not stay in Quantum
      A change that is soon undone may never reach the service. Once both accounts agree,
      BOS's correction is sent, although the service is the owner by then.

      When a spot deal is booked
      And the spot deal is hedged
      And <the first reading>
      And the hedge is amended
      And BOS reports
      And the hedge's amendment is undone
      And an operator switches broker deals to the service
      And BOS reports
      And the service reads the changes to BOS's tables
      Then Quantum is sent:
        | change   | record        | from |
        | creation | the spot deal | BOS  |
        | creation | the hedge     | BOS  |
        | update   | the hedge     | BOS  |

      Examples:
        | the first reading                                           |
        | the service reads the changes to BOS's tables               |
        | the hedge is given its branch, which the service reads late |

    Scenario: Nor does one to a hedge from before the start
      When a hedge from before the start is given its branch
      And the hedge is amended
      And BOS reports
      And the hedge's amendment is undone
      And an operator switches broker deals to the service
      And BOS reports
      Then Quantum is last sent the hedge with its first rate

  Rule: Nor does a switch back to BOS
    BOS reports only how things stand when it looks, so it may never mention a brief change.
    The service therefore goes on with a deal that it has sent, until BOS reports that deal.

    Scenario: BOS takes over a deal that the service created
      Given the service owns spot deals
      When a spot deal is booked
      And the service reads the changes to BOS's tables
      And an operator switches spot deals back to BOS
      And BOS reports
      And the spot deal is amended
      And the service reads the changes to BOS's tables
      And BOS reports
      Then Quantum is sent:
        | change   | record        | from        |
        | creation | the spot deal | the service |
        | update   | the spot deal | BOS         |

    Scenario: The service still answers for what happened before the switch
      Given the service owns spot deals
      When a spot deal is booked
      And an operator switches spot deals back to BOS
      And the service reads the changes to BOS's tables
      Then Quantum is sent:
        | change   | record        | from        |
        | creation | the spot deal | the service |

    Scenario: A deal is cancelled before BOS has ever reported it
      Given the service owns spot deals
      When a spot deal is booked
      And the service reads the changes to BOS's tables
      And an operator switches spot deals back to BOS
      And the spot deal is cancelled
      And the service reads the changes to BOS's tables
      Then Quantum is sent:
        | change   | record        | from        |
        | creation | the spot deal | the service |
        | deletion | the spot deal | the service |

    Scenario: A change that is undone before BOS next reports does not stay in Quantum
      When a spot deal is booked
      And BOS reports
      And an operator switches spot deals to the service
      And the spot deal is amended
      And the service reads the changes to BOS's tables
      And an operator switches spot deals back to BOS
      And the amendment is undone
      And the service reads the changes to BOS's tables
      And BOS reports
      Then Quantum is sent:
        | change   | record        | from        |
        | creation | the spot deal | BOS         |
        | update   | the spot deal | the service |
        | update   | the spot deal | the service |
