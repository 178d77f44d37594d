Feature: Counterparties
  ICE knows a counterparty only by a name that someone typed. Consumers need the client's
  Ebury ID, and a trade put down to the wrong client is worse than one that is late.
  So the feed looks each name up in the counterparty directory, and never guesses.

  Background:
    Given the counterparty directory lists:
      | name                  | Ebury ID    | type               |
      | Northwind Imports Ltd | EBPCLI12345 | Client             |
      | Café Olé SL           | EBPCLI67890 | Client             |
      | Fresh Start Ltd       |             | Client             |
      | Pending Partners      | TBC         | Client             |
      | Smith & Sons          | EBPCLI11111 | Client             |
      | SMITH & SONS          | EBPCLI22222 | Client             |
      | Meridian Bank         |             | Liquidity Provider |

  Scenario Outline: A client's leg carries the client's Ebury ID, however the name was typed
    When the desk books a leg whose counterparty is "<name>"
    And the feed polls ICE
    Then consumers receive:
      | client | liquidity provider |
      | <ID>   |                    |

    Examples:
      | name                    | ID          |
      | Northwind Imports Ltd   | EBPCLI12345 |
      | northwind   imports LTD | EBPCLI12345 |
      | CAFÉ OLÉ SL             | EBPCLI67890 |

  Scenario: A hedge names its liquidity provider, which needs no Ebury ID
    When the desk books a leg whose counterparty is "Meridian Bank"
    And the feed polls ICE
    Then consumers receive:
      | client | liquidity provider |
      |        | Meridian Bank      |

  Scenario Outline: A leg goes to support when its client is in any doubt
    When the desk books a leg whose counterparty is "<name>"
    And the feed polls ICE
    Then consumers receive nothing
    And support is told "<advice>"

    Examples:
      | name              | advice                                                          |
      |                   | The leg has no counterparty                                     |
      | Northwind Imports | 'Northwind Imports' is not a known client or liquidity provider |
      | Fresh Start Ltd   | 'Fresh Start Ltd' has no Ebury ID in ICE. Copy it from BOS      |
      | Pending Partners  | has the Ebury ID 'TBC', which is not well formed                |
      | Smith & Sons      | Different counterparties are named 'Smith & Sons'               |

  Scenario Outline: Trouble with the directory is never blamed on the legs
    When the desk books a leg whose counterparty is "Northwind Imports Ltd"
    And the directory <trouble>
    Then the next poll fails, saying "<reason>"
    And consumers receive nothing
    And support hears nothing

    Examples:
      | trouble           | reason             |
      | cannot be reached | cannot be reached  |
      | comes back empty  | directory is empty |
