Feature: The entity and branch of a broker deal
  A broker deal is one that Ebury makes with a liquidity provider, usually to hedge a client's
  trade. Treasury must report each under one of Ebury's legal entities, and one of its branches.
  These follow from what BOS, Ebury's back-office system, says of the deal, the trade and the
  client. That news comes in any order, so a report may be followed by a correction.

  Days count from the start of the year. A table of reports lists all that the deal has had.

  Background:
    Given the client Acme joined the branch EPUK-ES on day 0
    And the client Bolt joined the branch EPBE-FR on day 0
    And spot deal 1 was booked for Acme on day 5
    And spot deal 2 was booked for Bolt on day 5

  Rule: A broker deal takes the branch of the trade that was allocated to it last
    An allocation is BOS's link between a broker deal and a client's trade. An allocated deal
    belongs to the entity EBU LP. Any other belongs to the house: the UK branch of EPUK.

    Scenario: A deal with no trade belongs to the house
      When the broker deal is booked
      Then the broker deal is reported under:
        | entity | branch  |
        | EPUK   | EPUK-UK |

    Scenario: A deal takes the branch of its trade
      When the broker deal is booked
      And allocation 1 links the broker deal to spot deal 1 on day 6
      Then the broker deal is reported under:
        | entity | branch  |
        | EPUK   | EPUK-UK |
        | EBU LP | EPUK-ES |

    Scenario: A deal that BOS marks as a mirror belongs to the house, whatever its allocations
      When allocation 1 links the broker deal to spot deal 1 on day 6
      And the broker deal is booked as a mirror deal
      Then the broker deal is reported under:
        | entity | branch  |
        | EPUK   | EPUK-UK |

    Scenario: The trade allocated last decides, and removing it falls back to the one before
      When allocation 1 links the broker deal to spot deal 2 on day 7
      And allocation 2 links the broker deal to spot deal 1 on day 6
      And the broker deal is booked
      And allocation 1 is removed
      And allocation 2 is removed
      Then the broker deal is reported under:
        | entity | branch  |
        | EBU LP | EPBE-FR |
        | EBU LP | EPUK-ES |
        | EPUK   | EPUK-UK |

    Scenario: Of two allocations made at the same moment, the higher number decides
      When allocation 10 links the broker deal to spot deal 2 on day 6
      And allocation 9 links the broker deal to spot deal 1 on day 6
      And the broker deal is booked
      Then the broker deal is reported under:
        | entity | branch  |
        | EBU LP | EPBE-FR |

  Rule: A trade's branch is the one that its client had when the trade was booked
    Clients move between branches, and their old trades stay where they were.

    Scenario Outline: Late news that the client had already moved corrects the report
      When allocation 1 links the broker deal to spot deal 1 on day 6
      And the broker deal is booked
      And BOS says that Acme moved to the branch EPBE-ES on day <day>
      Then the broker deal is reported under:
        | entity | branch  |
        | EBU LP | EPUK-ES |
        | EBU LP | EPBE-ES |

      Examples:
        | case                       | day |
        | before the trade           | 4   |
        | at the moment of the trade | 5   |

    Scenario: A move after the trade changes nothing
      When allocation 1 links the broker deal to spot deal 1 on day 6
      And the broker deal is booked
      And BOS says that Acme moved to the branch EPBE-ES on day 6
      Then the broker deal is reported under:
        | entity | branch  |
        | EBU LP | EPUK-ES |

    Scenario Outline: Drawdowns and settlements take their forward's branch
      An NDF is a non-deliverable forward, which is settled in cash.

      When BOS says that Acme moved to the branch EPBE-ES on day 10
      And <trade> of forward 3 is booked on day 20
      And allocation 1 links the broker deal to <trade> on day 21
      And the broker deal is booked
      Then the broker deal is not reported, and waits for forward 3
      When BOS says that forward 3 was booked for Acme on day 5
      Then the broker deal is reported under:
        | entity | branch  |
        | EBU LP | EPUK-ES |

      Examples:
        | trade            |
        | drawdown 7       |
        | FX settlement 7  |
        | NDF settlement 7 |

  Rule: A deal whose branch is not yet known waits where operators can see it
    A branch is never guessed. The deal goes out by itself when the missing news comes.

    Scenario: An allocation waits for its deal, its trade, its client and the client's history
      A snapshot shows only where a client is now. Earlier branches are imported from a file.

      When allocation 1 links the broker deal to spot deal 9 on day 6
      Then the broker deal is not reported, and waits for its own booking
      When the broker deal is booked
      Then the broker deal is not reported, and waits for spot deal 9
      When BOS says that spot deal 9 was booked for Cole on day 5
      Then the broker deal is not reported, and waits for the client Cole
      When a snapshot of BOS shows Cole in the branch EPBE-DE on day 30
      Then the broker deal is not reported, and waits for the history of Cole
      When an operator imports this history of Cole:
        | branch  | from day | until day |
        | EPUK-DE | 1        | 5         |
        | EPUK-NL | 5        |           |
      Then the broker deal is reported under:
        | entity | branch  |
        | EBU LP | EPUK-NL |

    Scenario: A long wait raises an alert, which closes when the trade comes
      When allocation 1 links the broker deal to spot deal 9 on day 6
      And the broker deal is booked
      Then no alert is open
      When 24 hours pass
      Then operators are alerted that a deal has waited too long
      When BOS says that spot deal 9 was booked for Acme on day 5
      Then the broker deal is reported under:
        | entity | branch  |
        | EBU LP | EPUK-ES |
      And no alert is open

    Scenario: An unreadable allocation holds its deal back until an operator deals with it
      When an allocation of the broker deal arrives with an unreadable time
      And the broker deal is booked
      Then the broker deal is not reported, and waits for the unreadable allocation
      When an operator discards the unreadable allocation
      Then the broker deal is reported under:
        | entity | branch  |
        | EPUK   | EPUK-UK |

    Scenario: A reported deal waits for a new allocation's trade, and is then corrected
      When the broker deal is booked
      And allocation 1 links the broker deal to spot deal 9 on day 6
      Then its one report stands while it waits for spot deal 9
      When BOS says that spot deal 9 was booked for Acme on day 5
      Then the broker deal is reported under:
        | entity | branch  |
        | EPUK   | EPUK-UK |
        | EBU LP | EPUK-ES |
      And the last report is dated day 6

  Rule: A report goes out when its content changes, and only then
    A report carries the deal's terms too, so a new rate is news. Saving the same rate is not.

    Scenario: A deal is saved, amended and deleted, and an allocation comes too late
      When the broker deal is booked
      And the broker deal is saved with no change
      And the rate of the broker deal is changed to 1.3
      And the broker deal is deleted
      And allocation 1 links the broker deal to spot deal 1 on day 6
      Then the broker deal is reported under:
        | entity | branch  | rate   | status  |
        | EPUK   | EPUK-UK | 1.2650 | active  |
        | EPUK   | EPUK-UK | 1.3    | active  |
        |        |         | 1.3    | deleted |
