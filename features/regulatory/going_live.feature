Feature: Going live
  MiFID II reporting starts in shadow: it prepares reports, and sends none to the ARM, the
  Approved Reporting Mechanism that takes them for the regulator. To go live, compliance names
  the cut-over, the moment from which this system answers for Ebury's trades. No trade may be
  reported by both the old system and this one, and none by neither.

  Background:
    Given reporting is in shadow
    And an option has been booked

  Rule: Trades since the cut-over are sent when reporting goes live, and not before
    Having been prepared in shadow does not count as having been reported.

    Scenario: Nothing is sent in shadow
      Then nothing is sent
      And the status counts 1 trade as shadowed

    Scenario: A trade made after the cut-over is sent
      When reporting goes live, with a cut-over before the trade
      Then one report is sent, and nothing else

  Rule: An earlier trade is left to the old system's report, if there is one
    Compliance imports the TRN, or transaction reference number, of each report that the old
    system made. Later corrections go under that TRN.

    Scenario: A trade with no imported report is neither sent nor dropped
      When reporting goes live, with a cut-over after the trade
      Then the trade is in review, because it was made before the cut-over
      And nothing is sent
      When compliance resends the report
      Then one report is sent, and nothing else

    Scenario: An imported report is left alone, and later corrected under its old TRN
      Given the old system reported the trade
      When reporting goes live, with a cut-over after the trade, and its old TRN is imported
      Then the trade stands as reported
      And nothing is sent
      When its premium changes to 5000 USD
      Then the old system's report is cancelled, and a corrected one is sent
      And the only live report is the corrected one, under the old TRN

    Scenario: A wrongly imported TRN stops the correction
      The old report is still live under its true TRN, so a new one would report the trade twice.

      Given the old system reported the trade
      When reporting goes live, with a cut-over after the trade, and a wrong TRN is imported
      And its premium changes to 5000 USD
      Then the trade is in review, because the ARM has no such report to cancel
      And a cancellation is sent, and nothing else
