# Type rules apply only where the caller names no type. A slot's pattern must match a whole, plain statement,
# because whatever it matches replaces the slot's last holder.
memory:
  policies:
    default:
      critical_types: [profile, constraint, preference, project, task, decision]
      types:
        - &profile
          type: profile
          pattern: "^(my|(the )?user's) (name|manager|role|job|birthday|time ?zone) is|^(i|(the )?user) (lives?|works?) (in|at|for)\\b"
        - &constraint
          type: constraint
          pattern: "(^|: )(always|never|do not|don't)\\b|^(\\w+ )?constraint:|\\b(must|allergic to)\\b"
        - &preference
          type: preference
          pattern: "\\b(prefers?|favou?rite)\\b|^(i|(the )?user) (likes?|loves?|dislikes?|hates?)\\b"
        - &decision
          type: decision
          pattern: "\\b(decided|agreed) (to|on|that)\\b|^decision:"
      slots: &slots
        - key: name
          pattern: "^(My|(The u|U)ser's) name is [A-Z][\\w'-]+( [A-Z][\\w'-]+){0,3}\\.?$"
        - key: manager
          pattern: "^(My|(The u|U)ser's) manager is (now )?[A-Z][\\w'-]+( [A-Z][\\w'-]+){0,3}( now)?\\.?$"
        - key: city
          pattern: "^(I (now )?live|(The u|U)ser (now )?lives) in [A-Z][\\w'-]+( [A-Z][\\w'-]+){0,3}( now)?\\.?$"

    legal:
      critical_types: [profile, constraint, obligation, deadline, preference, decision]
      types:
        - {type: deadline, pattern: "\\b(deadline|due (on|by)|no later than|within \\d+ (business )?days|expires)\\b"}
        - {type: obligation, pattern: "\\b(shall|is (required|obliged) to|agrees to|indemnif)"}
        - *profile
        - *constraint
        - *preference
        - *decision
      slots: *slots

    coding_agent:
      critical_types: [constraint, convention, preference, decision, project, task, profile]
      types:
        - *constraint
        - {type: convention, pattern: "\\b(convention|style guide|(we|this (repo|project)) uses?)\\b"}
        - *profile
        - *preference
        - *decision
      slots: *slots
