Feature: Going live repeats nothing and loses nothing

  Background:
    Given reporting has not gone live
    And an option is booked

  Scenario: Nothing is sent in shadow
    Then the ARM was sent nothing
    And the status counts 1 "shadowed"

  Scenario: What was only shadowed since the cut-over is sent
    When it goes live with a cut-over before the trade, importing nothing
    Then the ARM was sent "new"

  Scenario: History that was not imported is neither sent nor dropped
    When it goes live with a cut-over after the trade, importing nothing
    Then it stands as "review", because "before the cut-over"
    And the ARM was sent nothing
    When a person resends it
    Then the ARM was sent "new"

  Scenario: Imported history is left alone, and later corrected under its old TRN
    When it goes live with a cut-over after the trade, importing its TRN
    Then it stands as "reported"
    And the ARM was sent nothing
    When its premium changes
    Then the ARM was sent "cancel new"
    And the only live report is under the imported TRN

  Scenario: An imported TRN that the ARM does not know stops the correction
    When it goes live with a cut-over after the trade, importing a wrong TRN
    And its premium changes
    Then it stands as "review", because "CON-024"
    And the ARM was sent "cancel"
