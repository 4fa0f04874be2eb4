# The defaults of `extract_relations`. docs/reference/graph-catalogs.md says what each key means.
page_types:
  person:
    names: [person, people, persons, contact, contacts]
    called: [he, she, they]
  company:
    names: [company, companies, organization, organizations, organisation, organisations, org, orgs, startup, startups,
      firm, firms, fund, funds]
    called: [it, they, company, startup, firm, business, organization, organisation, fund, team]
  meeting:
    names: [meeting, meetings, event, events]
    called: [it, meeting, session, event, call]
  journal:
    names: [journal, journals, diary, daily, daily notes]
    dated: true

predicates:
  founded:
    between: [[person, company], [company, company]]
    implies: works_at
    verbs: [founded/founds/founding, cofounded/cofounds/cofounding, to found/cofound]
    hints: [started/starts/starting, launched, created, established, incorporated/incorporates, set up, to start/launch]
    roles: [founder, cofounder, founding team]
    asks: [found/cofound, start/launch/create/establish, set up, behind]
  invested_in:
    between: [[person, company], [company, company]]
    verbs:
      - invested/invests/investing in/into
      - invested/invests/investing
      - backed/backs/funded/financed/bankrolled
      - led/leads/leading/joined/joins * round/seed/pre-seed/series/investment/financing
      - participated/participates/participating in * round/seed/pre-seed/series/financing
      - took/takes part in * round/seed/pre-seed/series/financing
      - to lead * round/seed/pre-seed/series/investment/financing
      - put/puts money/capital into/in
      - wrote/writes * check/cheque
    hints: [participating/participated]
    roles: [investor, angel, backer, funder, shareholder, board observer, observer at]
    inverse_roles: [portfolio, portfolio company/companies]
    deeds:
      - investment
      - stake in
      - round/seed/pre-seed/series * leading/participating
      - funding/backing/capital * provided by
      - board/observer seat
      - board observer seat/role
      - round/seed/pre-seed/series/financing * led by
      - round/seed/pre-seed/series/financing/funding/backing/capital/participation/raised/raises * from
    bare_verbs: [invest in/into]
    asks: [invest, back/fund/finance, put money/capital]
  advises:
    between: [[person, company], [company, company], [person, person]]
    verbs: [advises/advised/advising, consults/consulted/consulting for/to, mentors/mentored/mentoring]
    roles: [advisor, adviser, mentor, consultant]
    deeds: [advisory, advisorship]
    bare_verbs: [advise/mentor, consult for/to]
    asks: [advice, consult/consults/consulted]
  works_at:
    between: [[person, company]]
    verbs: [works/worked/working at/for, works/worked/working as/in/on * at, employed/interned/interning at]
    inverse_verbs: [employ/employs/employed, hire/hires/hired]
    hints: [joined/joins/rejoined, to join, runs/run/heads/headed, job/role/position/tenure at, spent * years/months at]
    roles: [ceo, cto, cfo, coo, cio, cmo, cpo, cro, ciso, vp, svp, evp, president, officer, executive, director, head of,
      lead at, team/tech lead, manager, engineer, developer, architect, designer, scientist, researcher, analyst, counsel,
      accountant, recruiter, professor, lecturer, partner at, principal at, employee, staff, team, intern,
      head/director/vp/svp/evp/president of engineering/product/design/sales/marketing/research/operations/finance/growth]
    inverse_roles: [employer, workplace]
    bare_verbs: [work at/for]
    asks: [work/works/worked/working, run/lead/leads, team/people at]
  attended:
    verbs: [attended/attends/attending, present at]
    roles: [attendee, participant]
    denials: [absent, absentee, apologies, regrets]
    bare_verbs: [attend]
    asks: [attendance/present, was/were at/in, came/come/went/go to, took/take part, participated/participate,
      joined/join]
  image_of:
    phrases: [image/photo/photograph/picture/portrait/screenshot/headshot of]
