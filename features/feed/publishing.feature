Feature: Publishing trade updates
  Receipts, the Exposure Dashboard and Quantum all need to know what the desk does in ICE.
  None of them should have to talk to ICE. The feed asks ICE what has changed, and tells
  these consumers the full latest state of each leg, in Ebury's terms.

  Rule: Every new or amended leg is published, whole

    Scenario: The desk books a package
      When the desk books the package EBFX12345678 with 3 legs
      And the feed polls ICE
      Then consumers receive:
        | leg             | version | status | trade code   |
        | EBFX12345678001 | 1       | active | EBFX12345678 |
        | EBFX12345678002 | 1       | active | EBFX12345678 |
        | EBFX12345678003 | 1       | active | EBFX12345678 |
      And support hears nothing

    Scenario: The desk amends one leg of a package
      Given the package EBFX12345678 has been published with 3 legs
      When the desk changes the notional of EBFX12345678002 to "400000.00"
      And the feed polls ICE
      Then consumers receive:
        | leg             | version | notional  | strike |
        | EBFX12345678002 | 2       | 400000.00 | 1.2650 |

    Scenario: Only the latest state counts
      ICE keeps no history, so amendments between two polls arrive as one.

      Given EBFX12345678001 has been published
      When the desk changes the strike of the leg to "1.3000"
      And the desk changes the notional of the leg to "300000.00"
      And the feed polls ICE
      Then consumers receive:
        | version | notional  | strike |
        | 2       | 300000.00 | 1.3000 |

    Scenario: The first poll brings in the trades of earlier years
      Given ICE holds EBFX12345678001, last updated at "2022-02-14 10:30:00"
      When the feed polls ICE
      Then consumers receive:
        | leg             | last update time     |
        | EBFX12345678001 | 2022-02-14T10:30:00Z |

  Rule: Amounts are exact, and times are in UTC

    Scenario Outline: An amount keeps every digit
      When the desk books a leg whose notional is "<typed>"
      And the feed polls ICE
      Then consumers see the notional "<published>"

      Examples:
        | typed                | published            |
        | 1,000,000.50         | 1000000.50           |
        | 1.10                 | 1.10                 |
        | 12345678901234567.89 | 12345678901234567.89 |

    Scenario Outline: ICE's local time becomes UTC
      Given ICE keeps Europe/London time
      And ICE holds EBFX12345678001, last updated at "<in ICE>"
      When the feed polls ICE
      Then consumers see the last update time "<published>"

      Examples:
        | season | in ICE              | published            |
        | winter | 2025-01-15 14:00:00 | 2025-01-15T14:00:00Z |
        | summer | 2025-07-15 14:00:00 | 2025-07-15T13:00:00Z |

  Rule: Consumers are shielded from what means something only inside ICE

    Scenario: ICE's name for the client and its number for the portfolio stay behind
      When the desk books EBFX12345678001
      And the feed polls ICE
      Then the event holds neither ICE's counterparty name nor its portfolio number

    Scenario: The parts of a portfolio's name are spelt out
      Given portfolios must be named like ENTITY-PURPOSE
      When the desk books a leg whose portfolio is "EPUK-HEDGE"
      And the feed polls ICE
      Then consumers receive:
        | entity | purpose |
        | EPUK   | HEDGE   |
