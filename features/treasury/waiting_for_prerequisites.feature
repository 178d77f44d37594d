Feature: Waiting for prerequisites
  Quantum, the treasury management system, refuses an update to a trade that it does not have.
  Changes can arrive in any order, so each passes through a gate, which holds it back until
  what it depends on has been sent. A table of changes lists all that has been sent, in order.

  Rule: An update is never sent before its trade's creation
    It waits at the gate, and operators can see what it waits for and since when.

    Scenario: An update arrives first
      When update 1 of trade A arrives
      Then nothing is sent
      And operators see that the update waits for the creation of trade A
      When the creation of trade A arrives
      Then these changes are sent:
        | change   | trade |
        | creation | A     |
        | update 1 | A     |

    Scenario: A trade that is older than the gate is seeded
      Its creation will never arrive. To seed it is to tell the gate that Quantum has it already.

      When update 1 of trade A arrives
      And an operator seeds trade A
      And update 2 of trade A arrives
      Then these changes are sent:
        | change   | trade |
        | update 1 | A     |
        | update 2 | A     |

    Scenario: A trade that is withdrawn has to be created again
      When the creation of trade A arrives
      And trade A is withdrawn
      And update 1 of trade A arrives
      Then operators see that the update waits for the creation of trade A

  Rule: Waiting loses nothing, and keeps each trade's changes in order
    Only the changes of the same trade queue behind one that waits.

    Scenario: A second update does not overwrite the first, and a fresh one does not overtake them
      When update 1 of trade A arrives
      And update 2 of trade A arrives
      And the creation of trade A arrives
      And update 3 of trade A arrives
      Then these changes are sent:
        | change   | trade |
        | creation | A     |
        | update 1 | A     |
        | update 2 | A     |
        | update 3 | A     |

    Scenario: One trade's wait holds up no other
      When update 1 of trade A arrives
      And the creation of trade B arrives
      And update 2 of trade B arrives
      Then these changes are sent:
        | change   | trade |
        | creation | B     |
        | update 2 | B     |

    Scenario: A waiting update is kept until it has been sent
      When update 1 of trade A arrives
      And the creation of trade A arrives, but sending it and the update fails
      And the creation of trade A arrives again
      Then these changes are sent:
        | change   | trade |
        | creation | A     |
        | update 1 | A     |

  Rule: Nothing waits for ever unnoticed
    After a day the change is set aside for an operator, who can have it tried again.

    Scenario: A creation comes more than a day late
      When update 1 of trade A arrives
      And 24 hours pass
      Then the update is set aside, and operators are alerted
      When the creation of trade A arrives
      And an operator has the update tried again
      Then these changes are sent:
        | change   | trade |
        | creation | A     |
        | update 1 | A     |
