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
    roles: [founder, cofounder, founding team, entrepreneur/brains/force behind]
    inverse_roles: [brainchild of]
    asks: [found/cofound, start/launch/create/establish, set up, behind, owns]
  invested_in:
    between: [[person, company], [company, company]]
    verbs:
      - invested/invests/investing in/into
      - invested/invests/investing
      - invested/invests in/at/during * round/seed/pre-seed/series/financing
      - backed/backs/funded/financed/bankrolled
      - is/are/was/were/been backing
      - led/leads/leading/joined/joins/anchored/anchors * round/seed/pre-seed/series/investment/financing
      - participated/participates/participating in * round/seed/pre-seed/series/financing
      - came/comes in/aboard/on * round/seed/pre-seed/series/financing
      - contributed/contributes to * round/seed/pre-seed/series/financing
      - provided/provides/supplied/contributed/committed * funding/capital/financing
      - joined/join/joins * cap table
      - took/takes part in * round/seed/pre-seed/series/financing
      - to lead * round/seed/pre-seed/series/investment/financing
      - put/puts money/capital into/in
      - wrote/writes * check/cheque
    hints: [participating/participated, chipped in, followed on, doubled down, to invest/back]
    roles: [investor, angel, backer, funder, shareholder, board observer, observer at, cap table, syndicate,
      round included/includes]
    inverse_roles: [portfolio, portfolio company/companies, bets include/included]
    deeds:
      - investment
      - stake in
      - round/seed/pre-seed/series * leading/participating/joining
      - bets on
      - investor side
      - funding/backing/capital * provided by
      - board/observer seat
      - board observer seat/role
      - round/seed/pre-seed/series/financing/syndicate * led/backed/funded/anchored by
      - round/seed/pre-seed/series/financing/funding/backing/capital/money/participation/raised/raises * from
    bare_verbs: [invest in/into]
    asks: [invest, back/fund/finance, raise, owns, put money/capital]
  advises:
    between: [[person, company], [company, company], [person, person]]
    verbs: [advises/advised/advising, consults/consulted/consulting for/to, mentors/mentored/mentoring,
      provides/provided/gives/offers * advice to]
    hints: [to advise]
    roles: [advisor, adviser, mentor, consultant, built/assembled/formed/created * advisory]
    deeds: [advisory, advisorship]
    bare_verbs: [advise/mentor, consult for/to]
    asks: [advice, consult/consults/consulted]
  works_at:
    between: [[person, company]]
    verbs:
      - works/worked/working at/for
      - works/worked/working as/in/on * at
      - used to work at/for
      - took/accepted/landed/got/has * job at/with
      - teaches/taught * at
      - employed/interned/interning/hired at
      - leads/heads/runs/manages/oversees * team/department/engineering/product/design/sales/marketing/research/operations/finance
    inverse_verbs: [employ/employs/employed, hire/hires/hired, poached]
    hints: [joined/joins/rejoined, to join, since/before/after joining, runs/run/heads/headed, job/role/position/tenure at, spent * years/months at,
      currently at/with, been at/with * since]
    roles: [ceo, cto, cfo, coo, cio, cmo, cpo, cro, ciso, vp, svp, evp, officer, executive, head of, lead at, team/tech lead,
      partner at, principal at, associate at, writer at, employee, staff, intern, new/recent/key hire,
      head/director/vp/svp/evp/president of engineering/product/design/sales/marketing/research/operations/finance/growth]
    occupations: [president, director, manager, team, engineer, developer, programmer, architect, designer, scientist, researcher,
      analyst, counsel, accountant, recruiter, professor, lecturer, teacher, pm, marketer, strategist, specialist, technician,
      coordinator, administrator, assistant, editor, reporter, producer, lawyer, attorney, paralegal, economist, nurse, doctor,
      physician, surgeon, chef]
    inverse_roles: [employer, workplace]
    bare_verbs: [work at/for]
    asks: [work/works/worked/working, run/lead/leads, team/people/know/is/are at]
  attended:
    verbs: [attended/attends/attending, present at]
    roles: [attendee, participant]
    denials: [absent, absentee, apologies, regrets, not there/present/join, not make it, unable to attend/join/make/come,
      missed/skipped * meeting/call/session/event]
    bare_verbs: [attend]
    asks: [attendance/present, was/were at/in, came/come/went/go to, took/take part, participated/participate,
      joined/join, showed/show/turned up, people at]
  image_of:
    phrases: [image/photo/photograph/picture/portrait/screenshot/headshot of]
