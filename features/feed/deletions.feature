Feature: Deleted and replaced legs
  ICE does not announce a deletion: the leg is simply no longer there. So every 15 minutes
  the feed sweeps ICE's whole list of legs and looks for gaps. Consumers are always told in
  an event of its own, which carries the leg's last known state.

  Background:
    Given the package EBFX12345678 has been published with 2 legs

  Rule: A leg is deleted only when two sweeps running cannot find it

    Scenario: The desk deletes a leg
      When the desk deletes EBFX12345678001
      And the feed sweeps ICE
      Then consumers receive nothing
      When the feed sweeps ICE again
      Then consumers receive:
        | leg             | version | status  | notional  | client      |
        | EBFX12345678001 | 2       | deleted | 250000.00 | EBPCLI40721 |
      When the feed polls ICE for a day
      Then consumers receive nothing

    Scenario: A leg that goes missing now and then is not deleted
      When EBFX12345678001 is missing from ICE for one sweep
      And the feed sweeps ICE
      And EBFX12345678001 is missing from ICE for one sweep
      Then consumers receive nothing

    Scenario: A leg that ICE no longer lists but can still show is not deleted
      When ICE's searches stop showing EBFX12345678001
      And the feed sweeps ICE twice
      Then consumers receive nothing

    Scenario: A deleted leg comes back
      Given EBFX12345678001 has been deleted, and consumers know
      When ICE brings EBFX12345678001 back exactly as it was
      And the feed sweeps ICE
      Then consumers receive:
        | leg             | version | status |
        | EBFX12345678001 | 3       | active |

  Rule: A deletion settles whatever was waiting on it

    Scenario: The desk deletes the original and keeps the copy
      The copy takes over the id, and the id's versions carry on.

      Given support knows of a copy of EBFX12345678001
      When the desk deletes the original
      And the feed sweeps ICE twice
      Then consumers receive:
        | leg             | version | status  | booked as    |
        | EBFX12345678001 | 2       | deleted | the original |
        | EBFX12345678001 | 3       | active  | the copy     |
      And support is told that the copy is fixed

    Scenario: The desk deletes the copy and keeps the original
      Given support knows of a copy of EBFX12345678001
      When the desk deletes the copy
      And the feed sweeps ICE twice
      Then consumers receive nothing
      And support is told that the copy is deleted

  Rule: A leg that gets a new id gives up its old one, so that nobody counts it twice

    Scenario: The desk corrects a leg code
      When the desk changes the leg code of EBFX12345678002 to "EBFX12345678005"
      And the feed polls ICE
      Then consumers receive:
        | leg             | version | status   | replaced by     |
        | EBFX12345678002 | 2       | replaced | EBFX12345678005 |
        | EBFX12345678005 | 1       | active   |                 |

    Scenario: The old id is given up even if the leg is now invalid
      When the desk changes the leg code of EBFX12345678002 to "EBFX12345678005"
      And the desk changes the notional of EBFX12345678002 to "1,5"
      And the feed polls ICE
      Then consumers receive:
        | leg             | status   | replaced by     |
        | EBFX12345678002 | replaced | EBFX12345678005 |
      And support is told of the problem "amount-invalid"

    Scenario: A mistyped trade code is not a new id
      When the desk changes the trade code of EBFX12345678002 to "EBFX123"
      And the feed polls ICE
      Then consumers receive nothing
      And support is told of the problem "trade-code-format"
