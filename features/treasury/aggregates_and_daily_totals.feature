Feature: Aggregates and daily totals
  Quantum, the treasury management system, takes totals as well as single deals and cash flows.
  An aggregate totals one kind of cash flow, such as fees, over a day, a week or a month.
  The end-of-day reconciliation totals all of an account's cash flows for a day, and the spot
  book totals a day's spot deals in each currency. The treasury service works out all three,
  from what is booked in BOS, Ebury's back-office system, once it is made their owner.

  Each scenario starts at 09:00 in London on Monday 2024-03-04, the value date of every fee.

  Background:
    Given Quantum has a client and a deal set
    And the client has bought GBP 1000 for USD 1265 in a spot deal

  Rule: A total is sent when its period is over, as credits and debits
    They are never netted. Changes from before the cut-over are usually left to the legacy path,
    which fed Quantum until then, but not an aggregate that the legacy path has never sent.

    Scenario: A day's fees are in both directions
      Given the service owns fee aggregates
      When these fees are booked:
        | amount |
        | 40.00  |
        | 2.50   |
        | -15.00 |
      Then Quantum is sent nothing
      When 24 hours pass
      Then Quantum is sent these totals:
        | change   | date       | currency | credits | debits |
        | creation | 2024-03-04 | GBP      | 42.5    | 15     |
      And no cut-over applies to those changes

    Scenario Outline: A longer period ends at midnight in London, and is dated by its first day
      Given each aggregate covers a <period>
      And the service owns fee aggregates
      When a fee of 40.00 is booked
      And it is 23:00 in London on <last day>
      Then Quantum is sent nothing
      When 1 hour passes
      Then Quantum is sent these totals:
        | change   | date        | currency | credits | debits |
        | creation | <first day> | GBP      | 40      | 0      |

      Examples: The clocks go forward on 2024-03-31
        | period | first day  | last day   |
        | week   | 2024-03-04 | 2024-03-10 |
        | month  | 2024-03-01 | 2024-03-31 |

    Scenario: A day's spot book is sent once, under its business date
      Given the service owns the spot book
      When 24 hours pass
      And every message comes again
      And 24 hours pass
      Then Quantum is sent these totals:
        | change   | date       | currency | credits | debits |
        | creation | 2024-03-04 | USD      | 1265    | 0      |
        | creation | 2024-03-04 | GBP      | 0       | 1000   |

  Rule: A total that has been sent is kept right
    A late or corrected cash flow updates its total, and a total that empties is deleted.

    Scenario: A fee comes late, and is then corrected
      Given the service owns fee aggregates
      When a fee of 40.00 is booked
      And 24 hours pass
      And a fee of -5.00 is booked
      And that fee is corrected to 7.00
      Then Quantum is sent these totals:
        | change   | date       | currency | credits | debits |
        | creation | 2024-03-04 | GBP      | 40      | 0      |
        | update   | 2024-03-04 | GBP      | 40      | 5      |
        | update   | 2024-03-04 | GBP      | 47      | 0      |

    Scenario: A fee that moves to another day leaves its old total
      Given the service owns the end-of-day reconciliation
      When a fee of 40.00 is booked
      And 48 hours pass
      And that fee is moved to the next day
      Then Quantum is sent these totals:
        | change   | date       | currency | credits | debits |
        | creation | 2024-03-04 | GBP      | 40      | 0      |
        | creation | 2024-03-05 | GBP      | 40      | 0      |
        | deletion | 2024-03-04 | GBP      | 0       | 0      |
