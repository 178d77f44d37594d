Feature: Delivery to Quantum
  Quantum, the treasury management system, imports its records from files. The gateway writes
  each change into a file, and delivers it once, in order, and never before what it depends on.
  A cash flow belongs to a deal, and a deal to a deal set, which is a group of related deals.
  A table of imports lists all that Quantum has imported, in order.

  Rule: Each change is imported once
    After a crash, the gateway may be given a change that it has already had.

    Background:
      Given the gateway is live

    Scenario: Changes come again, at once and later
      When the gateway is given:
        | change   | record     | belongs to |
        | creation | deal set A |            |
        | creation | deal 1     | deal set A |
        | creation | deal set A |            |
      And the gateway is given the creation of deal 1 in deal set A
      Then Quantum has imported:
        | change   | record     |
        | creation | deal set A |
        | creation | deal 1     |
      And Quantum has refused nothing

  Rule: A file that Quantum refuses holds what depends on it, and nothing else
    What depends on it would be refused too. All of it goes when an operator retries the file.

    Background:
      Given the gateway is live

    Scenario: A deal and its cash flow wait for their deal set
      Given Quantum refuses any change to deal set A
      When the gateway is given the creation of deal set A
      And the gateway is given:
        | change   | record      | belongs to |
        | creation | deal 1      | deal set A |
        | creation | cash flow 1 | deal 1     |
        | creation | deal set B  |            |
      Then Quantum has imported only the creation of deal set B
      And operators are alerted that Quantum refused a file
      When the cause is put right, and an operator retries the file
      Then Quantum has imported:
        | change   | record      |
        | creation | deal set B  |
        | creation | deal set A  |
        | creation | deal 1      |
        | creation | cash flow 1 |
      And no alert is open

    Scenario: The deletion of a deal set waits for the deletion of its deal
      When the gateway is given:
        | change   | record     | belongs to |
        | creation | deal set A |            |
        | creation | deal 1     | deal set A |
      And Quantum refuses any change to deal 1
      And the gateway is given the deletion of deal 1 in deal set A
      And the gateway is given the deletion of deal set A
      And the cause is put right, and an operator retries the file
      Then Quantum has imported:
        | change   | record     |
        | creation | deal set A |
        | creation | deal 1     |
        | deletion | deal 1     |
        | deletion | deal set A |

    Scenario: The deletion of a deal set waits for a deal that is moving out of it
      When the gateway is given:
        | change   | record     | belongs to |
        | creation | deal set A |            |
        | creation | deal set B |            |
        | creation | deal 1     | deal set A |
      And Quantum refuses any change to deal 1
      And the gateway is given an update of deal 1 in deal set B
      And the gateway is given the deletion of deal set A
      And the cause is put right, and an operator retries the file
      Then Quantum has imported:
        | change   | record     |
        | creation | deal set A |
        | creation | deal set B |
        | creation | deal 1     |
        | update   | deal 1     |
        | deletion | deal set A |

    Scenario: A refused update of a deal set does not hold its new deals
      When the gateway is given the creation of deal set A
      And Quantum refuses any change to deal set A
      And the gateway is given an update of deal set A
      And the gateway is given the creation of deal 1 in deal set A
      Then Quantum has imported:
        | change   | record     |
        | creation | deal set A |
        | creation | deal 1     |

  Rule: A change that cannot be written faithfully is set aside for an operator
    Only free text may be altered to fit a file. What depends on the change waits for it.

    Background:
      Given the gateway is live

    Scenario Outline: A faulty change holds only what depends on it
      When the creation of deal set A comes with <fault>
      And the gateway is given:
        | change   | record     | belongs to |
        | creation | deal 1     | deal set A |
        | update   | deal set A |            |
        | creation | deal set B |            |
      Then Quantum has imported only the creation of deal set B
      And one change is set aside, because <reason>
      And operators are alerted that a change is set aside

      Examples:
        | fault                                   | reason                            |
        | a line break in its amount              | a file cannot hold its amount     |
        | a column separator in its amount        | a file cannot hold its amount     |
        | a digit of another script in its amount | a file cannot hold its amount     |
        | an amount that is not written as text   | it is not a valid message         |
        | the format of a later release           | its format is not known to us yet |

    Scenario: A change that is tried again keeps its place
      When the creation of deal set A comes with a line break in its note
      And the gateway is given the creation of deal 1 in deal set A
      And an operator marks notes as free text, and has the change tried again
      Then Quantum has imported:
        | change   | record     |
        | creation | deal set A |
        | creation | deal 1     |
      And no alert is open

  Rule: The gateway takes over from the legacy path at the cut-over
    The legacy path, which fed Quantum until now, sends every change made before that moment.
    Until it goes live the gateway is a shadow, which writes its files only for comparison.

    Scenario: A shadow never reaches Quantum, and going live sends just what the legacy path did not
      Given the gateway is a shadow
      When the gateway is given:
        | change   | record     | made at (UTC)       |
        | creation | deal set A | 2024-12-31 23:59:59 |
        | creation | deal set B | 2025-01-01 00:00:00 |
      Then Quantum has imported nothing
      And the shadow's files hold 2 changes
      When the gateway goes live, with the cut-over at the start of 2025-01-01
      Then Quantum has imported only the creation of deal set B

    Scenario: What the legacy path never had is sent even if it is from before the cut-over
      An aggregate is a total of cash flows, which only the new treasury service works out.

      Given the gateway is live, with the cut-over at the start of 2025-01-01
      When the gateway is given:
        | change   | record      | made at (UTC)       | unknown to the legacy path |
        | creation | aggregate 1 | 2024-12-31 00:00:00 | yes                        |
        | update   | aggregate 1 | 2025-01-06 09:00:00 |                            |
      Then Quantum has imported:
        | change   | record      |
        | creation | aggregate 1 |
        | update   | aggregate 1 |
