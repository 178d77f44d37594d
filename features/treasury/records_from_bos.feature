Feature: Records from BOS
  BOS, Ebury's back-office system, writes what Quantum, the treasury management system, needs to
  know into numbered rows. A row holds any number of instruments, each one change to one record.
  The treasury service passes every change on once, in an order that Quantum can import.
  A table of what Quantum is sent lists everything since the scenario began.

  Background:
    Given Quantum has a client and a deal set

  Rule: Each instrument is sent once, as a creation, an update or a deletion
    It names the row that it came from, so that any figure in Quantum can be traced to BOS.

    Scenario: A row holds several instruments
      When BOS's row 1 holds:
        | action | record |
        | create | deal A |
        | create | deal B |
      Then Quantum is sent:
        | change   | record |
        | creation | deal A |
        | creation | deal B |
      And what was sent of deal B is traced to the second instrument of row 1

    Scenario: Rows that come again send nothing more
      When BOS's row 1 creates deal A
      And BOS's row 2 updates deal A
      And every message comes again
      Then Quantum is sent:
        | change   | record |
        | creation | deal A |
        | update   | deal A |

    Scenario Outline: Each of BOS's actions has one meaning
      When BOS's row 1 creates deal A
      And BOS's row 2 holds:
        | action   | record   |
        | <action> | <record> |
      Then Quantum is sent:
        | change    | record   |
        | creation  | deal A   |
        | <meaning> | <record> |

      Examples:
        | what happened           | action    | record | meaning  |
        | a deal is booked        | create    | deal B | creation |
        | a deal is amended       | update    | deal A | update   |
        | a deal is removed       | delete    | deal A | deletion |
        | a forward is drawn down | drawdown  | deal B | creation |
        | a deal is rolled back   | rollback  | deal A | deletion |
        | a rate is fixed         | fixrate   | deal A | update   |
        | a fee is changed        | feeupdate | deal A | update   |
        | a fee is cancelled      | cancelfee | deal A | deletion |

  Rule: What cannot be understood is set aside for an operator, and the rest goes on
    Nothing is guessed, and one bad instrument does not hold up the others in its row.

    Scenario: An unknown action holds only what depends on it
      When BOS's row 1 holds:
        | action | record | depends on |
        | create | deal A |            |
        | novate | deal B |            |
        | create | deal C | deal B     |
        | create | deal D |            |
      Then Quantum is sent:
        | change   | record |
        | creation | deal A |
        | creation | deal D |
      And one message is set aside, saying "Instrument 1 of row 1 has the unknown action 'novate'."
      And deal C waits for deal B

    Scenario: Trying a row again repeats none of its other instruments
      When BOS's row 1 holds:
        | action | record |
        | create | deal A |
        | novate | deal B |
      And an operator has the row tried again
      Then Quantum is sent only the creation of deal A
      And one message is set aside, saying "unknown action"

    Scenario Outline: A malformed message stops nothing else
      When BOS sends <message>
      And BOS's row 2 creates deal A
      Then Quantum is sent only the creation of deal A
      And one message is set aside, saying "<reason>"

      Examples:
        | message                           | reason                      |
        | a message that cannot be read     | Not a Debezium change event |
        | a row of an unknown type          | unknown instrument type     |
        | a row that holds no list          | a list of instruments       |
        | an instrument with no id          | has no usable id            |
        | an instrument with a list of legs | has a list or an object     |

  Rule: A change waits until Quantum has what it depends on
    Rows can arrive out of order, and Quantum refuses a record that refers to one that it lacks.

    Scenario: A deal arrives before the deal that it depends on
      When BOS's row 2 creates deal B, which depends on deal A
      Then deal B waits for deal A
      When BOS's row 1 creates deal A
      Then Quantum is sent:
        | change   | record |
        | creation | deal A |
        | creation | deal B |

    Scenario: Changes that wait go in order, and none is dropped
      When BOS's row 2 creates deal B, which depends on deal A
      And BOS's row 3 updates deal B, which depends on deal A
      And BOS's row 1 creates deal A
      Then Quantum is sent:
        | change   | record |
        | creation | deal A |
        | creation | deal B |
        | update   | deal B |

    Scenario: An update that overtakes its creation is not lost
      The deal is created as the update left it.

      When BOS's row 2 updates deal A
      Then deal A waits for its own creation
      When BOS's row 1 creates deal A
      Then Quantum is sent only the creation of deal A
      And what was sent of deal A is traced to the first instrument of row 2

    Scenario: Nothing waits for ever without an alert
      When BOS's row 1 creates deal B, which depends on deal A
      And 25 hours pass
      Then operators are alerted that a change is overdue for want of deal A

  Rule: Deletions go in the reverse order
    Quantum refuses to delete a record while another refers to it.

    Scenario: A deal is deleted before the deal that depends on it
      When BOS's row 1 holds:
        | action | record | depends on |
        | create | deal A |            |
        | create | deal B | deal A     |
      And BOS's row 3 deletes deal A
      Then deal A waits for the deletion of what depends on it
      When BOS's row 2 deletes deal B
      Then Quantum is sent:
        | change   | record |
        | creation | deal A |
        | creation | deal B |
        | deletion | deal B |
        | deletion | deal A |

    Scenario: A deal that is deleted while it waits is never sent
      When BOS's row 1 creates deal B, which depends on deal A
      And BOS's row 2 deletes deal B
      And BOS's row 3 creates deal A
      Then Quantum is sent only the creation of deal A
      And nothing waits

  Rule: A record that Quantum already has is not created again
    The service cannot look into Quantum, so an operator tells it of the records that are there.

    Scenario: Changes to older deals go once the service knows of them
      When BOS's row 1 holds:
        | action | record |
        | update | deal A |
        | delete | deal B |
      And an operator tells the service that Quantum already has deal A
      And an operator tells the service that Quantum already has deal B
      Then Quantum is sent:
        | change   | record |
        | update   | deal A |
        | deletion | deal B |

    Scenario: A creation that is waiting becomes an update
      When BOS's row 1 creates deal B, which depends on deal A
      And an operator tells the service that Quantum already has deal B
      And an operator tells the service that Quantum already has deal A
      Then Quantum is sent only an update of deal B
      And nothing waits
