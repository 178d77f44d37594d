Feature: What is reportable
  Not every trade falls under MiFID II. One that does not is excluded, with a reason that
  compliance can show, and nothing goes to the ARM (the Approved Reporting Mechanism, which
  takes Ebury's reports for the regulator). Every trade is accounted for, reported or not.

  Rule: Spot deals and commercial payments are out of scope
    Compliance marks, in the reference data, the clients whose forwards are commercial payments.

    Scenario: A spot deal is booked
      When a spot deal is booked
      Then the trade is excluded, because spot is out of scope
      And nothing is sent
      And every trade is accounted for

    Scenario Outline: Only a deliverable forward can be a commercial payment
      Given the client's forwards are for commercial payments
      When <trade> is booked
      Then the trade stands as <outcome>

      Examples:
        | trade                     | outcome  |
        | a forward                 | excluded |
        | a non-deliverable forward | reported |
        | an option                 | reported |

  Rule: So is an instrument with no underlying that is traded on a venue
    This too is marked in the reference data, for each instrument.

    Scenario: An option on such an underlying is booked
      Given the option's underlying is not traded on a venue
      When an option is booked
      Then the trade is excluded, because its underlying is not traded on a venue
