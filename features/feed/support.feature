Feature: Telling support about invalid legs
  A leg that cannot be published is a failure, and stays open until someone puts it right.
  Support hears once when it opens, once if it changes, and once when it is over.

  Scenario: Support learns everything that is wrong at once
    When the desk books a leg whose notional is "1,5"
    And the desk changes the currency of the leg to "EURO"
    And the desk changes the counterparty of the leg to ""
    And the feed polls ICE
    Then support is given this list:
      | problem              | field                       | value |
      | counterparty-missing | counterparty                |       |
      | amount-invalid       | instrument.notional         | 1,5   |
      | currency-invalid     | instrument.notionalCurrency | EURO  |

  Scenario: Support is given enough to find the leg and judge its urgency
    When the desk books a leg whose notional is "1,5"
    And the feed polls ICE
    Then support receives:
      | ICE leg     | trade code   | counterparty         | portfolio  | expiry date |
      | 12345678001 | EBFX12345678 | Harbour Textiles Ltd | UK-CLIENTS | 2024-09-04  |

  Scenario: Support is not nagged
    Given support knows of a leg whose notional is "1,5"
    When the feed polls ICE for a day
    Then support hears nothing

  Scenario: A fix that brings a new mistake is news
    Given support knows of a leg whose notional is "1,5"
    When the desk changes the notional of the leg to "1.500.000"
    And the feed polls ICE
    Then support receives:
      | status | value     |
      | open   | 1.500.000 |
    And the failure still dates from when it was first seen

  Scenario: A fixed leg is published, and its failure is closed
    Given support knows of a leg whose notional is "1,5"
    When the desk changes the notional of the leg to "1,500,000"
    And the feed polls ICE
    Then consumers receive:
      | version | notional |
      | 1       | 1500000  |
    And support is told that the leg is fixed

  Scenario: A slip that is fixed before the next poll troubles nobody
    When the desk books a leg whose notional is "1,5"
    And the desk changes the notional of the leg to "1,500,000"
    And the feed polls ICE
    Then support hears nothing

  Scenario: A published leg turns invalid
    Consumers keep its last valid state, and support is told that they are now behind.

    Given EBFX12345678001 has been published
    When the desk changes the notional of the leg to "1,5"
    And the feed polls ICE
    Then consumers receive nothing
    And support receives:
      | status | leg             | version that consumers hold |
      | open   | EBFX12345678001 | 1                           |
