Feature: Validation
  Much of ICE is typed by hand. A slip that cannot change the meaning is mended without fuss.
  Anything else is held back, because a wrong trade does more harm than a late one.

  Scenario Outline: Harmless slips are mended
    When the desk books a leg whose <field> is "<typed>"
    And the feed polls ICE
    Then consumers see the <field> "<published>"
    And support hears nothing

    Examples:
      | field     | typed        | published  |
      | currency  | eur          | EUR        |
      | notional  | 1,000,000.50 | 1000000.50 |
      | portfolio | UK   CLIENTS | UK CLIENTS |

  Scenario Outline: Nothing else is guessed
    When the desk books a leg whose <field> is "<typed>"
    And the feed polls ICE
    Then consumers receive nothing
    And support is told of the problem "<problem>"

    Examples: Codes and names
      | field      | typed    | problem            |
      | trade code |          | trade-code-missing |
      | trade code | EBFX1234 | trade-code-format  |
      | portfolio  |          | portfolio-format   |
      | currency   | EURO     | currency-invalid   |
      | currency   | UDS      | currency-invalid   |

    Examples: Amounts that could be read in two ways, or in none
      | field    | typed    | problem        |
      | notional | 1,5      | amount-invalid |
      | notional | 1.000,50 | amount-invalid |
      | notional | 1m       | amount-invalid |
      | strike   | NaN      | amount-invalid |

    Examples: Dates and times, for a leg traded on 2024-03-04 that expires on 2024-09-04
      | field            | typed               | problem             |
      | expiry date      | 04/09/2024          | date-invalid        |
      | expiry date      | 2024-02-30          | date-invalid        |
      | expiry date      | 2024-03-01          | date-order          |
      | delivery date    | 2024-09-03          | date-order          |
      | creation time    | yesterday           | timestamp-invalid   |
      | last update time | 2099-01-01 00:00:00 | timestamp-in-future |

  Scenario: A portfolio must follow the naming convention, where there is one
    Given portfolios must be named like ENTITY-PURPOSE
    When the desk books a leg whose portfolio is "Misc"
    And the feed polls ICE
    Then support is told of the problem "portfolio-format"

  Scenario: Ebury can add rules of its own
    Given a house rule that a notional over 50000000 "needs a second signature"
    When the desk books a leg whose notional is "75,000,000"
    And the feed polls ICE
    Then consumers receive nothing
    And support is told "needs a second signature"

  Scenario: One bad leg holds up no other, even in its own package
    When the desk books the package EBFX12345678 with 3 legs
    And the desk changes the notional of EBFX12345678002 to "1,5"
    And the feed polls ICE
    Then consumers receive:
      | leg             |
      | EBFX12345678001 |
      | EBFX12345678003 |
    And support is told of the problem "amount-invalid"
