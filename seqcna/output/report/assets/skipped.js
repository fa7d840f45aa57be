// The list of targets that are not callable, from skipped.py.

const OPEN_LIST = 20; // targets; a longer list starts closed

function skippedSection({ count, reasons, rows, file }, show) {
  const section = element("div", { id: "skipped" }, element("h2", {}, "Targets that are not callable"));
  if (!count) {
    section.append(element("p", {}, "None: every target could be judged."));
    return section;
  }
  const causes = reasons.map(([reason, number]) => `${reason} (${formatValue(number)})`).join(", ");
  const title = rows.length < count ? `The first ${formatValue(rows.length)}` : "The list";
  const columns = [
    { ...field("Region", "index"), left: true, show: formatRegion },
    field("Name", "name"),
    field("Reason", "reason"),
  ];
  const targets = rows.map(([chrom, start, end, name, reason], index) => {
    return { index, chrom, start, end, name, reason: reasons[reason][0] };
  });
  const table = new Table(columns, targets, { open: show });
  section.append(
    element("p", {}, `${counted(count, "target")} could not be judged, so a change there may be missed: ${causes}.`),
    element("details", { open: count <= OPEN_LIST }, element("summary", {}, title), table.node),
    note(`All are in ${file}. Click one to see it.`),
  );
  return section;
}
