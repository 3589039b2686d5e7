export function words(list: string): Set<string> {
  return new Set(list.trim().split(/\s+/));
}

/**
 * Everyday words of requests that stay recognisable with one slip of the fingers. Words that carry logic or
 * order (when, before, because) are not here: other relations look for them.
 */
export const sturdyWords = words(`
  about account address afternoon amount answer anything appointment approve arrange arrived available balance
  booking bought calculate calendar cancel capital change charged cheapest check compare confirm contact could
  create current customer damaged delete delivered delivery describe details different document download
  everything exchange explain failing finish flight flights forward help immediately implement information
  insurance invite invoice meeting morning need order ordered package passenger payment people please possible
  prefer prepare problem process product provide purchase purchased question really received recent recommend
  refund remind remove replace report request reschedule reservation reserve restaurant return review schedule
  send shipping should something submit subscription suggest support thank thanks ticket transfer travel
  upcoming update upgrade want weather what where with would write
`);

/** Common in other languages too, so no evidence that a text is English. */
export const sharedWords = words(`
  a all also am an are as at be by call card come date do for go had has have he her i in information is it item
  just list look mail me meeting message my name of on option or order package pay plan possible question report
  reservation run service so start stop take team test ticket to total transfer update upgrade use want was we will
`);

/**
 * The only English words that built-in relations respell. A word that is not here may be a name or an
 * identifier, even in lower case.
 */
export const englishWords = new Set([
  ...sturdyWords,
  ...sharedWords,
  ...words(`
    again already another because before between following however when which
    add after agent and any apply ask asks back bag bags been book booked bring broken build business but buy can
    capital cheap choose class close compute convert cost current day days dear did does each economy email every
    fails failing find finish fix fly from get gift give good hello here hey hi his hotel how i'd i'll i'm i've if
    implement into it's its keep kindly know last late let like long make many more most move much must new next now
    only open other our out over paid pass passes people price put read room same seat see set she ship shipped show
    some soon sorry still sum sure table tell tests than that the their them then there these they this those time
    today tomorrow trip try until up using very weighs were what's while who why work write wrong yesterday you
    you're your
  `),
]);
