Feature: Trades from ICE
  The desk books its options in ICE, a vendor's system, as packages of one or more legs.
  The legacy path never carried them to Quantum, the treasury management system. The treasury
  service does: each leg becomes a deal, and each package a deal set, which groups its deals.

  Background:
    Given Quantum has a client and a deal set

  Rule: Quantum follows each leg from the first time that the service sees it
    Every change to a leg has a version number, and the first one seen need not be 1.

    Scenario: The first sight of an option is its creation, after a deal set for its package
      When version 3 of an option arrives
      And version 4 of the option arrives
      Then Quantum is sent:
        | change   | record               |
        | creation | the option's package |
        | creation | the option           |
        | update   | the option           |
      And Quantum is told that on exercise:
        | Ebury | currency | amount    |
        | buys  | USD      | 316250.00 |
        | sells | GBP      | 250000.00 |

    Scenario Outline: A leg that is deleted, or replaced under a new id, is deleted from Quantum
      When version 1 of an option arrives
      And version 2 of the option arrives, marked as <status>
      Then Quantum is sent:
        | change   | record               |
        | creation | the option's package |
        | creation | the option           |
        | deletion | the option           |

      Examples:
        | status   |
        | deleted  |
        | replaced |

    Scenario: A leg that is already deleted when it is first seen is not sent
      When version 2 of an option arrives, marked as deleted
      Then Quantum is sent nothing
      And nothing waits

    Scenario: A trade from BOS is not booked twice
      BOS, Ebury's back-office system, has its own route to Quantum.

      When version 1 of an option arrives, booked in BOS
      Then Quantum is sent nothing

  Rule: An old trade is sent too, unless it has matured or Quantum has it already
    The start is the date from which the service reports. The cut-over, before which other
    changes are left to the legacy path, does not apply to trades that the legacy path never had.

    Scenario: A live trade from before the start is created
      When version 1 of an option arrives, booked before the start
      And version 2 of the option arrives
      Then Quantum is sent:
        | change   | record               |
        | creation | the option's package |
        | creation | the option           |
        | update   | the option           |
      And no cut-over applies to those changes

    Scenario: A trade that was entered in Quantum by hand is not created again
      When an operator tells the service that Quantum already has the option
      And version 1 of the option arrives, booked before the start
      Then Quantum is sent:
        | change   | record               |
        | creation | the option's package |
        | update   | the option           |

    Scenario: A trade that matured before the start is left out, and is created if it then changes
      When version 1 of an option arrives, having matured before the start
      Then Quantum is sent nothing
      When version 2 of the option arrives
      Then Quantum is sent:
        | change   | record               |
        | creation | the option's package |
        | creation | the option           |

    Scenario: An operator can have matured trades sent
      Given the service is set to send ICE's matured trades
      When version 1 of an option arrives, having matured before the start
      Then Quantum is sent:
        | change   | record               |
        | creation | the option's package |
        | creation | the option           |

  Rule: A trade that cannot be sent yet is held where operators can see it
    Nothing is guessed. The treasury status says what each trade is waiting for.

    Scenario: An option has no value date
      When version 1 of an option arrives, with no value date
      Then the option waits for its value date
      When version 2 of the option arrives
      Then Quantum is sent:
        | change   | record               |
        | creation | the option's package |
        | creation | the option           |
      And nothing waits

    Scenario: An option's client is not yet in Quantum
      When version 1 of an option arrives, for a client that BOS has not reported
      Then the option waits for that client

    Scenario: The feed from ICE refuses a leg until the desk corrects it
      When the feed refuses the option, because an amount is invalid
      Then the status and the option's history show that an invalid amount holds it
      When the desk corrects the amount
      Then the status shows no trade that the feed holds
