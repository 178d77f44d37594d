Feature: Self-repair
  A leg's outcome can change without anyone touching the leg, and ICE does not report every
  change on time. Nobody should have to open and save legs to push them through.

  Rule: A fix to the directory reaches every leg that it affects

    Scenario: Support fills in a client's missing Ebury ID
      Given "Fresh Start Ltd" is a client with no Ebury ID
      And 3 legs of "Fresh Start Ltd" were booked days ago
      When "Fresh Start Ltd" is given the Ebury ID "EBPCLI55555"
      And the feed polls ICE
      Then consumers receive 3 legs of the client "EBPCLI55555"
      And support has no open failures

    Scenario: Support corrects a client's Ebury ID
      Given "Northwind Imports Ltd" is a client with the Ebury ID "EBPCLI12354"
      And 3 legs of "Northwind Imports Ltd" were booked days ago
      And 5 legs of "Harbour Textiles Ltd" were booked days ago
      When "Northwind Imports Ltd" is given the Ebury ID "EBPCLI12345"
      And the feed polls ICE
      Then consumers receive 3 legs of the client "EBPCLI12345"

  Rule: So does a change to the feed's own rules

    Scenario: A rule is relaxed
      Given portfolios must be named like ENTITY-PURPOSE
      And support knows of a leg whose portfolio is "Misc"
      When portfolios may have any name
      And the feed polls ICE
      Then consumers see the portfolio "Misc"
      And support is told that the leg is fixed

  Rule: What ICE does not report on time is still found

    Scenario: ICE's searches show a leg only hours after it was booked
      When the desk books EBFX12345678001
      And ICE's searches stop showing the leg
      And the feed polls ICE for 4 hours
      Then consumers receive nothing
      When ICE's searches show it again
      And the feed sweeps ICE
      Then consumers see the leg "EBFX12345678001"

    Scenario: A leg changes and ICE does not mark it as updated
      Once a day the feed reads every leg, whatever ICE says of it.

      Given EBFX12345678001 has been published
      When the strike of the leg becomes "1.3000" with no trace of an update
      And the feed polls ICE for a day
      Then consumers receive:
        | version | strike |
        | 2       | 1.3000 |
