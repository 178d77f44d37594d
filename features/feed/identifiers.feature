Feature: Identifiers and copies
  Consumers know a leg by its Ebury id: the package's trade code followed by three digits.
  The desk builds packages by copy and paste, so two legs in ICE can claim one id.
  Consumers must never see one leg overwrite another.

  Rule: The leg code is the id, and ICE's own number stands in where there is none

    Scenario Outline: Working out the id
      When the desk books ICE leg 57156229002 with the trade code "<trade code>" and the leg code "<leg code>"
      And the feed polls ICE
      Then consumers see the leg "<id>"

      Examples:
        | case                | trade code    | leg code         | id              |
        | a proper leg code   | EBFX12345678  | EBFX12345678001  | EBFX12345678001 |
        | no leg code         | EBFX12345678  |                  | EBFX12345678002 |
        | a note, not a code  | EBFX12345678  | second leg       | EBFX12345678002 |
        | typed in lower case | ebfx12345678  | ebfx12345678001  | EBFX12345678001 |
        | with a stray space  | EBFX 12345678 | EBFX12345678 001 | EBFX12345678001 |

    Scenario: A leg code from another package is never trusted
      When the desk books ICE leg 57156229002 with the trade code "EBFX12345678" and the leg code "EBFX87654321001"
      And the feed polls ICE
      Then consumers receive nothing
      And support is told "The leg code EBFX87654321001 does not start with the trade code EBFX12345678"

    Scenario: Ebury can insist on leg codes
      Given every leg must have a leg code
      When the desk books a leg whose leg code is ""
      And the feed polls ICE
      Then consumers receive nothing
      And support is told "The leg has no leg code"

    Scenario: Ebury can ignore leg codes
      Given leg codes are ignored
      When the desk books ICE leg 57156229002 with the trade code "EBFX12345678" and the leg code "EBFX12345678001"
      And the feed polls ICE
      Then consumers see the leg "EBFX12345678002"

  Rule: An id belongs to one leg at a time

    Scenario: A pasted copy does not overwrite the original
      Given EBFX12345678001 has been published
      When the desk copies the leg, codes and all
      And the desk changes the notional of the copy to "999999.00"
      And the feed polls ICE
      Then consumers receive nothing
      And support is told that the copy claims the id of the original

    Scenario: When both are new, the one created first gets the id
      When the desk books EBFX12345678001
      And the desk copies the leg, codes and all
      And the desk changes the notional of the original to "300000.00"
      And the feed polls ICE
      Then consumers receive:
        | leg             | version | booked as    |
        | EBFX12345678001 | 1       | the original |
      And support is told that the copy claims the id of the original

    Scenario: The copy is given a code of its own
      Given EBFX12345678001 has been published
      And support knows of a copy of it
      When the desk changes the leg code of the copy to "EBFX12345678002"
      And the feed polls ICE
      Then consumers receive:
        | leg             | version | booked as |
        | EBFX12345678002 | 1       | the copy  |
      And support is told that the copy is fixed

    Scenario: Two legs swap their codes
      Given the package EBFX12345678 has been published with 2 legs
      When the desk changes the leg code of EBFX12345678001 to "EBFX12345678002"
      And the desk changes the leg code of EBFX12345678002 to "EBFX12345678001"
      And the feed polls ICE
      Then consumers hold:
        | leg             | status | ICE leg     |
        | EBFX12345678001 | active | 12345678002 |
        | EBFX12345678002 | active | 12345678001 |
      And support hears nothing
