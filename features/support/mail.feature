Feature: Mail to support
  Support fix legs in ICE by hand. They need to hear of each failure once, soon enough to matter,
  and not at all if the person who made the slip puts it right first.

  Rule: A failure is mailed once, after a grace period

    Scenario: A slip that is fixed in time is never mailed
      Given leg 7001 has a mistyped amount
      When 10 minutes pass
      Then support gets no mail
      When leg 7001 is fixed
      And 60 minutes pass
      Then support gets no mail

    Scenario: A slip that stays is mailed once
      Given leg 7001 has a mistyped amount
      When 15 minutes pass
      Then support is mailed about 7001
      When leg 7001 is edited and still wrong
      And 60 minutes pass
      Then support gets no mail

    Scenario: A leg that is fixed and breaks again is news again
      Given leg 7001 has a mistyped amount
      When 15 minutes pass
      Then support is mailed about 7001
      When leg 7001 is fixed
      And leg 7001 has a mistyped amount
      And 15 minutes pass
      Then support is mailed about 7001

    Scenario: Live trades come first
      Given the matured leg 7001 has a mistyped amount
      And leg 8001 has a mistyped amount
      When 15 minutes pass
      Then support is mailed about 8001, 7001

  Rule: A daily mail repeats what is still open, and carries the report

    Scenario: The morning after
      Given leg 7001 has a mistyped amount
      When 15 minutes pass
      Then support is mailed about 7001
      When a day passes
      Then the daily mail lists 7001
      When 60 minutes pass
      Then support gets no mail

    Scenario: A snoozed failure stays out until its snooze ends
      Given leg 7001 has a mistyped amount
      And leg 8001 has a mistyped amount
      And leg 7001 is snoozed for 2 days
      When 15 minutes pass
      Then support is mailed about 8001
      When a day passes
      Then the daily mail lists 8001
      When a day passes
      Then the daily mail lists 7001, 8001

    Scenario: A snooze does not cover the leg's next failure
      Given leg 7001 has a mistyped amount
      And leg 7001 is snoozed for 2 days
      When leg 7001 is fixed
      And leg 7001 has a mistyped amount
      And 15 minutes pass
      Then support is mailed about 7001

  Rule: An outage loses nothing

    Scenario: The mail server is down for an hour
      Given leg 7001 has a mistyped amount
      When the mail server is down for 60 minutes
      Then support is mailed about 7001
