Feature: The brake on mass changes
  A lost permission in ICE looks just like the deletion of every trade, and a bad paste into
  the directory can hand a whole book to the wrong client. So the feed holds back a change
  that would delete, replace, fail or move many legs, until an operator confirms it.
  "Many" is more than 200, or more than 20 if that is over 5% of the book.

  Background:
    Given "Northwind Imports Ltd" is a client with the Ebury ID "EBPCLI12345"
    And 25 legs of "Northwind Imports Ltd" were booked days ago
    And 5 legs of "Harbour Textiles Ltd" were booked days ago

  Rule: Legs that vanish in bulk wait for an operator

    Scenario: Twenty deletions are a day's work
      When 20 legs vanish from ICE
      And the feed sweeps ICE twice
      Then consumers receive 20 deleted legs
      And no alert is open

    Scenario: Twenty-one are held until an operator confirms them
      When 21 legs vanish from ICE
      And the feed sweeps ICE twice
      Then consumers receive nothing
      And operators are alerted that "A change to 21 legs is held back: 21 deleted"
      When an operator confirms the change
      Then consumers receive 21 deleted legs
      And no alert is open

    Scenario: Waiting does not wear the brake down, and ordinary updates keep flowing
      When 21 legs vanish from ICE
      And the feed polls ICE for a day
      And the desk books EBFX12345678001
      And the feed polls ICE
      Then consumers see the leg "EBFX12345678001"
      And operators are alerted that "21 deleted"

    Scenario: The legs come back, and nobody downstream ever knew
      When 21 legs vanish from ICE
      And the feed sweeps ICE twice
      And the vanished legs reappear
      And the feed sweeps ICE
      Then consumers receive nothing
      And no alert is open

    Scenario: A confirmation cannot delete legs that have come back
      When 21 legs vanish from ICE
      And the feed sweeps ICE twice
      And the vanished legs reappear
      And an operator confirms the change
      Then consumers receive nothing

    Scenario: A confirmation covers only what the operator was shown
      When 21 legs vanish from ICE
      And the feed sweeps ICE twice
      And an operator looks at the held change
      And 4 more legs vanish from ICE
      And the feed sweeps ICE twice
      Then the operator's confirmation is refused, because the change has altered
      And consumers receive nothing

  Rule: So does a sweeping change to the directory or to the rules

    Scenario: A large client is given another Ebury ID
      When "Northwind Imports Ltd" is given the Ebury ID "EBPCLI99999"
      And the feed polls ICE
      Then consumers receive nothing
      And operators are alerted that "would fail 25 legs or move them to another client"
      When an operator confirms the change
      Then consumers receive 25 legs of the client "EBPCLI99999"
      And no alert is open

    Scenario: A large client drops out of the directory by mistake
      When "Northwind Imports Ltd" is removed from the directory
      And the desk books a leg whose counterparty is "Northwind Imports Ltd"
      And the feed polls ICE
      Then consumers see the client "EBPCLI12345"
      And operators are alerted that "The old entries stay in use"
      When "Northwind Imports Ltd" is given the Ebury ID "EBPCLI12345"
      And the feed polls ICE
      Then consumers receive nothing
      And support hears nothing
      And no alert is open

    Scenario: A new rule would fail the whole book
      When a house rule that a notional over 1000 "needs a second signature"
      And the feed polls ICE
      Then support hears nothing
      And operators are alerted that "30 failed"
      When an operator confirms the change
      Then support has 30 open failures

  Rule: The desk's own edits never wait

    Scenario: The desk moves a whole book to another client, leg by leg
      When the desk moves every leg of "Northwind Imports Ltd" to "Harbour Textiles Ltd"
      And the feed polls ICE
      Then consumers receive 25 legs of the client "EBPCLI40721"
      And no alert is open
