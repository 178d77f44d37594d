Feature: Reports and corrections
  MiFID II obliges Ebury to report its trades to the regulator, which it does through an ARM,
  an Approved Reporting Mechanism. Each reportable trade must have exactly one live report
  there, with its latest content. Every message about a trade carries the same TRN, its
  transaction reference number.

  A step that says what is sent covers everything sent to the ARM since the scenario began.

  Rule: A new trade is reported once
    In these trades the client buys GBP 250,000 for dollars, or has the right to.

    Scenario: An option's buyer is its holder, and its price is the premium for each pound
      When an option is booked
      Then one report is sent, and nothing else
      And the live report says:
        | buyer      | quantity      | price      |
        | the client | 250000.00 GBP | 0.0164 USD |

    Scenario: A forward's buyer receives the alphabetically first currency, and its price is the rate
      When a forward is booked
      Then the live report says:
        | buyer      | quantity      | price      |
        | the client | 250000.00 GBP | 1.2650 USD |

  Rule: The report follows the trade
    A report cannot be amended. To correct it is to cancel it, and then to send a new one.

    Scenario: A reported term changes
      Given an option has been booked
      When its premium changes to 5000 USD
      Then the first report is cancelled, and a corrected one is sent
      And the live report says:
        | buyer      | quantity      | price      |
        | the client | 250000.00 GBP | 0.0200 USD |

    Scenario: A change that the report does not show sends nothing, and nor does a repeat
      Given an option has been booked
      When its portfolio changes
      And every trade event comes again
      Then one report is sent, and nothing else

    Scenario Outline: The report of a trade that is gone is cancelled
      Given an option has been booked
      When it is <gone>
      Then the report is cancelled, and no other is sent
      And the trade stands as cancelled

      Examples:
        | gone                    |
        | deleted                 |
        | replaced under a new id |

  Rule: Compliance decides what may be a new transaction, and has the last word
    The report stays as it is while the trade is in review. The audit trail records each decision.

    Scenario: A changed notional may be a correction or a new transaction
      Given an option has been booked
      When its notional changes
      Then the trade is in review, because it may be a new transaction
      And one report is sent, and nothing else
      When compliance resends the report
      Then the first report is cancelled, and a corrected one is sent
      And the audit trail says who did it and why

    Scenario: An early termination leaves the report in place
      Given an option has been booked
      When it is terminated early
      Then the trade is in review, because it ended early
      When compliance dismisses the review
      Then the trade stands as reported
      And one report is sent, and nothing else

    Scenario: A cancellation by compliance outlasts later changes to the trade
      Given an option has been booked
      When compliance cancels the report
      And its premium changes to 5000 USD
      Then the report is cancelled, and no other is sent
      When compliance resends the report
      Then the first report is cancelled, and a corrected one is sent

  Rule: An execution time is reported as the booking system gave it
    A time in the future shows that a clock is wrong, which is called clock skew.

    Scenario: A time in the future is flagged, and never altered
      When an option is booked with an execution time 15 minutes in the future
      Then the trade is flagged for clock skew
      And the live report has the execution time that was booked

    Scenario: A trade that merely reaches us late is not flagged
      When an option is booked with an execution time 5 minutes in the past
      Then the trade is not flagged for clock skew
