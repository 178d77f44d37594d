Feature: One event for a trade, whichever system booked it
  Consumers are told who pays and who receives what, and need know nothing of ICE or BOS.

  Scenario: A forward says who pays which amount
    When ICE has a forward in which the client buys GBP 250000.00 for USD 316250.00
    Then the counterparty pays USD 316250.00
    And Ebury pays GBP 250000.00
    And the event is complete

  Scenario: The same deal in BOS gives the same terms
    When ICE has a forward in which the client buys GBP 250000.00 for USD 316250.00
    And BOS has a forward in which the client buys GBP 250000.00 for USD 316250.00
    Then the two events differ only in their ids, their source and ICE's package

  Scenario: ICE may describe Ebury's side instead
    Given ICE's buying and selling are Ebury's
    When ICE has a forward in which Ebury buys GBP 250000.00 for USD 316250.00
    Then Ebury pays USD 316250.00

  Scenario: Amounts that contradict the rate are flagged and not corrected
    When ICE has a forward in which the client buys GBP 250000.00 for USD 361250.00
    Then the counterparty pays USD 361250.00
    And the event is incomplete because "The amounts do not agree with the rate."

  Scenario Outline: No leg is dropped for its product
    When ICE has a leg of the type <type in ICE>
    Then the product is <product>, with its notional
    And the event is incomplete because "<reason>"

    Examples:
      | type in ICE     | product       | reason                                                       |
      | Knock-Out       | barrierOption | The source does not give the barrierDirection.               |
      | EuropeanDigital | digitalOption | The source does not give the payout.                         |
      | TARF            | targetForward | The source does not give the target.                         |
      | Accumulator     | other         | What the source gives for the productType is not understood. |

  Scenario Outline: The event says what has become of a trade
    When ICE has a leg whose last action is <action>
    Then the trade is <lifecycle>

    Examples:
      | action            | lifecycle  |
      | Amendment         | live       |
      | Exercise          | exercised  |
      | Early Termination | terminated |

  Scenario: A deal deleted in BOS is announced with its last terms
    When BOS has a forward in which the client buys GBP 250000.00 for USD 316250.00
    And the deal is deleted in BOS
    Then the event is version 2 and deleted
    And Ebury pays GBP 250000.00

  Scenario: Repeated input publishes nothing new
    When ICE has a forward in which the client buys GBP 250000.00 for USD 316250.00
    And BOS has a forward in which the client buys GBP 250000.00 for USD 316250.00
    And both sources send everything again
    Then 2 events have been published

  Scenario: Versions carry on after the database is lost
    When BOS has a forward in which the client buys GBP 250000.00 for USD 316250.00
    And the translator's database is lost and restored from the topic
    And the deal is deleted in BOS
    Then the event is version 2 and deleted
    And 2 events have been published
