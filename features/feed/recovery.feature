Feature: Recovering from a disaster
  The feed's database and its Kafka topics each hold enough to rebuild the other.
  When they disagree, the feed sends nothing and tells the operator what to run.
  Whatever happens, a leg's version never goes back.

  Background:
    Given EBFX12345678001 has been published
    And the database has been backed up
    And its strike has been amended to "1.3000" and published

  Rule: A lost database is restored from the topics

    Scenario Outline: Versions carry on from what consumers have seen
      When the database is <disaster>
      And the desk changes the strike of the leg to "1.3500"
      Then the next poll fails, saying "Nothing was sent. Run `dfo restore`"
      And consumers receive nothing
      When an operator restores the database from the topics
      And the feed polls ICE
      Then consumers receive:
        | leg             | version | strike |
        | EBFX12345678001 | 3       | 1.3500 |

      Examples:
        | disaster               |
        | lost                   |
        | put back to the backup |

    Scenario: A restore repeats nothing, to consumers or to support
      Given support knows of a copy of it
      When the database is lost
      And an operator restores the database from the topics
      And the feed polls ICE for a day
      Then consumers receive nothing
      And support hears nothing

    Scenario: A leg deleted during the outage is still noticed
      When the database is lost
      And the desk deletes the leg
      And an operator restores the database from the topics
      And the feed sweeps ICE twice
      Then consumers receive:
        | version | status  | strike |
        | 3       | deleted | 1.3000 |

  Rule: Lost topics are republished from the database

    Scenario Outline: Consumers get each leg's last event again, under the same idempotency key
      When the topics are <disaster>
      Then the next poll fails, saying "Nothing was sent. Run `dfo republish`"
      When an operator republishes
      And the feed polls ICE
      Then consumers receive:
        | idempotency key   | strike |
        | EBFX12345678001:2 | 1.3000 |

      Examples:
        | disaster              |
        | lost                  |
        | given more partitions |

    Scenario: An old backup cannot be republished over newer events
      When the database is put back to the backup
      Then republishing is refused, saying "Run `dfo restore`"
      And consumers receive nothing

  Rule: A database serves one ICE and one destination, until an operator moves it

    Scenario: A trial against a test ICE cannot publish test trades
      When the feed is pointed at the ICE "ice-uat.test"
      And the desk books EBFX99999999001
      Then the next poll fails, saying "Use another database for a trial"
      And consumers receive nothing

    Scenario: ICE moves to a new address
      When the feed is pointed at the ICE "ice-new.test"
      And an operator rebinds the feed
      And the desk changes the strike of the leg to "1.3500"
      And the feed polls ICE
      Then consumers receive:
        | version | strike |
        | 3       | 1.3500 |

    Scenario: Ebury moves to a new Kafka cluster
      When the feed is pointed at a new Kafka cluster
      Then the next poll fails, saying "run `dfo rebind` to move for good"
      When an operator rebinds the feed
      And the feed polls ICE
      Then consumers receive:
        | idempotency key   | strike |
        | EBFX12345678001:2 | 1.3000 |
