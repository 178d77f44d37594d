Feature: Incomplete trades and their deadlines
  A MiFID II report needs the trade's terms, and reference data such as the client's LEI (legal
  entity identifier) and the instrument's ISIN (its international identifier). A trade that
  lacks any of these is held, and nothing goes to the ARM, the Approved Reporting Mechanism
  that takes Ebury's reports for the regulator.

  Rule: Nothing is invented
    Compliance is given every reason at once, so that one round of corrections is enough.

    Scenario: Several things are missing
      Given the reference data lacks the option's ISIN
      And the reference data has a mistyped LEI for the client
      When an option with no execution time is booked
      Then the trade is held, because:
        | reason                            |
        | its execution time is not known   |
        | its instrument is not known       |
        | its counterparty has no valid LEI |
      And compliance is alerted that reports are held
      And nothing is sent

    Scenario: A trade's terms contradict each other
      When a forward whose amounts disagree with its rate is booked
      Then the trade is held, because its amounts and its rate do not agree

    Scenario: A leg that the feed refused counts as held until it is fixed
      The feed brings in the legs of the trades that the desk books in ICE, a vendor's system.
      It refuses a leg that is invalid, which may still be a trade that has to be reported.

      When the feed refuses a leg
      Then the status counts 1 trade as held
      And every trade is accounted for
      When the desk fixes the leg
      Then the status counts 0 trades as held

  Rule: A held trade is reported as soon as the gap is filled
    Compliance may supply a term, and that stands until the booking system changes the term.

    Scenario: The reference data is completed
      Given the reference data lacks the option's ISIN
      And an option has been booked
      When the option's ISIN is added to the reference data
      Then the trade stands as reported
      And no alert is open

    Scenario: Compliance supplies what the booking lacks
      Given an option with no execution time has been booked
      When compliance sets the execution time to "2025-03-04T08:59:00.000001+01:00"
      Then the trade stands as reported
      And the audit trail says who did it and why

    Scenario: A correction by compliance gives way when the booking changes that term
      Given an option has been booked
      And compliance has set the price to "0.5 USD"
      When its premium changes to 5000 USD
      Then the live report says:
        | buyer      | quantity      | price      |
        | the client | 250000.00 GBP | 0.0200 USD |

  Rule: The deadlines run while a trade is held
    Ebury's internal deadline is 15 minutes, and a report is at risk for the last 5 of them.
    The legal deadline is the close of the next working day.

    Scenario: An incomplete trade, a refused leg and an unreadable message all become late
      Given an option with no execution time has been booked
      And the feed has refused a leg
      And an unreadable trade event arrived 3 minutes ago
      When 7 minutes pass
      Then the status counts these reports:
        | deadline | at risk | late |
        | internal | 3       | 0    |
        | legal    | 0       | 0    |
      When 10 minutes pass
      Then the status counts these reports:
        | deadline | at risk | late |
        | internal | 0       | 3    |
        | legal    | 0       | 0    |
      When 40 hours pass
      Then the status counts these reports:
        | deadline | at risk | late |
        | internal | 0       | 3    |
        | legal    | 0       | 3    |
      And every trade is accounted for
