Feature: Nothing missed, in order, and not twice
  Money moves on these events. A consumer can rely on getting every leg's latest state,
  on never going back to an older one, and on recognising the rare repeat.

  Rule: Updates arrive in the order in which they happened

    Scenario: Legs go out in the order of their last update
      Given the package EBFX12345678 has been published with 3 legs
      When the desk changes the strike of EBFX12345678003 to "1.31"
      And the desk changes the strike of EBFX12345678001 to "1.32"
      And the desk changes the strike of EBFX12345678002 to "1.33"
      And the feed polls ICE
      Then consumers receive:
        | leg             | strike |
        | EBFX12345678003 | 1.31   |
        | EBFX12345678001 | 1.32   |
        | EBFX12345678002 | 1.33   |

    Scenario: Changing a value back is an update like any other
      Given EBFX12345678001 has been published
      When the desk changes the strike of the leg to "1.3000"
      And the feed polls ICE
      And the desk changes the strike of the leg to "1.2650"
      And the feed polls ICE
      Then consumers receive:
        | version | idempotency key   | strike |
        | 2       | EBFX12345678001:2 | 1.3000 |
        | 3       | EBFX12345678001:3 | 1.2650 |

    Scenario: ICE shows an old state for a moment
      Given EBFX12345678001 has been published
      And its strike has been amended to "1.3000" and published
      When ICE shows the leg as it was before the amendment
      And the feed polls ICE
      Then consumers receive nothing

    Scenario: Only one poller works at a time
      When the desk books EBFX12345678001
      And the feed polls ICE while another poller is at work
      Then consumers receive nothing
      And ICE has not been asked for anything

  Rule: Nothing is sent twice while all is well

    Scenario: A quiet day
      Given the package EBFX12345678 has been published with 3 legs
      When the feed polls ICE for a day
      Then consumers receive nothing

    Scenario: Reading the past again repeats nothing
      Given the package EBFX12345678 has been published with 3 legs
      When an operator backfills the past week
      Then consumers receive nothing

  Rule: An outage delays updates and loses none

    Scenario Outline: A service is down for hours
      Given EBFX12345678001 has been published
      When the desk changes the strike of the leg to "1.3000"
      And <service> goes down
      Then the next poll fails, saying "<service> cannot be reached"
      When <service> comes back 6 hours later
      And the feed polls ICE
      Then consumers receive:
        | version | strike |
        | 2       | 1.3000 |

      Examples:
        | service |
        | ICE     |
        | Kafka   |

    Scenario: Kafka takes an event, but its receipt is lost
      The feed cannot know that the event arrived, so it sends it again.

      When the desk books EBFX12345678001
      And Kafka's receipt for the next poll is lost
      And the feed polls ICE
      Then consumers receive:
        | idempotency key   |
        | EBFX12345678001:1 |
        | EBFX12345678001:1 |
      And the two events are identical
