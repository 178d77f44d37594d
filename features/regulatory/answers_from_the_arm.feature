Feature: Answers from the ARM
  Ebury sends its MiFID II reports in files to an ARM, an Approved Reporting Mechanism, which
  accepts or rejects each one for the regulator. An answer may also be late, lost or garbled.
  A trade reported twice is as wrong as one not reported, so a doubt is settled before
  anything is sent again.

  A step that says what is sent covers everything sent to the ARM since the scenario began.

  Rule: A rejected report goes again once something has been put right
    It never became live, so there is nothing to cancel. Until then the trade is in review,
    for compliance to look at. An LEI is the legal entity identifier of a party to the trade.

    Scenario: A missing decision maker is filled in without troubling anyone
      The trader is named as the person who made the investment decision.

      Given the ARM rejects reports because the decision maker is missing
      When an option dealt as an agent is booked
      Then the report is sent a second time, with no cancellation
      And the trade stands as reported

    Scenario Outline: Any other rejection waits for compliance or for new data
      Given the ARM rejects reports because <fault>
      When an option is booked
      Then the trade is in review, because <fault>
      And compliance is alerted that reports are in review
      And one report is sent, and nothing else
      When the reference data gives the client another LEI
      Then the report is sent a second time, with no cancellation
      And the trade stands as reported

      Examples:
        | fault                        |
        | the buyer's LEI is not valid |
        | the instrument is not listed |

    Scenario: A rejected trade that is then deleted needs no cancellation
      Given the ARM rejects reports because the buyer's LEI is not valid
      And an option has been booked
      When it is deleted
      Then one report is sent, and nothing else
      And no alert is open

    Scenario: A whole file is rejected
      Given the ARM rejects the first file as a whole, giving no reason
      When an option is booked
      Then the trade is in review, because the whole file was rejected
      When compliance resends the report
      Then the trade stands as reported

    Scenario: A file that arrived corrupt goes again by itself
      Given the ARM finds the first file corrupt
      When an option is booked
      Then the trade stands as reported

  Rule: Nothing more is sent for a trade until the ARM has answered
    A trade is pending if the ARM has its report and has not decided. It is in doubt if we
    cannot tell whether the ARM has it. Either way, the ARM is asked until it says.

    Scenario: A correction waits behind a report that is pending for days
      Given the ARM leaves reports pending until the regulator lists the instrument
      And an option has been booked
      When its premium changes to 5000 USD
      And 3 days pass
      Then the trade stands as pending
      And one report is sent, and nothing else
      When the regulator lists the instrument
      Then the first report is cancelled, and a corrected one is sent

    Scenario: A lost reply is settled by asking
      Given the ARM's replies are lost on the way
      When an option is booked
      Then the trade stands as reported
      And one report is sent, and nothing else

    Scenario: An outage loses nothing
      Given the ARM is down
      When an option is booked
      Then the trade stands as in doubt
      And compliance is alerted that the ARM is failing
      When the ARM comes back
      Then one report is sent, and nothing else
      And no alert is open

    Scenario: An answer that does not add up changes nothing
      Given the totals in the ARM's answers do not match the file
      When an option is booked
      Then the trade stands as in doubt
      And compliance is alerted that the ARM's answer cannot be trusted
      When the ARM's answers add up again
      Then the trade stands as reported
      And one report is sent, and nothing else
      And no alert is open

  Rule: A duplicate proves success only if we sent the report twice ourselves
    The ARM rejects a report as a duplicate if it has a live one under the same TRN, the
    transaction reference number that every message about a trade carries.

    Scenario: Our second attempt is rejected as a duplicate of our first
      Given the ARM accepts the first file, but its reply is lost and it denies having had the file
      When an option is booked
      Then the report is sent a second time, with no cancellation
      And the trade stands as reported

    Scenario: Any other duplicate needs compliance
      Given the ARM already holds a report that we know nothing of under the trade's TRN
      When an option is booked
      Then the trade is in review, because the report is a duplicate
      When compliance resends the report
      Then the report that the ARM held is cancelled, and ours is sent again
      And the trade stands as reported
