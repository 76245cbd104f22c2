import { useQuery } from "@tanstack/preact-query";
import { Eye, EyeOff } from "lucide-preact";
import { useState } from "preact/hooks";
import { atlases } from "../api/client";
import { codeQuery } from "../api/queries";
import type { Atlas, Specimen } from "../api/types";
import { useAction } from "../api/useAction";
import { BuildHeading, useBuild } from "../collections/Build";
import { AddFiles } from "../collections/ManyFiles";
import { describeCounts } from "../collections/rows";
import { SpecimenTable } from "../collections/SpecimenTable";
import { IconButton } from "../ui/buttons";
import { DownloadLink } from "../ui/DownloadLink";
import { Notice, Problem } from "../ui/Notice";
import { Placeholder } from "../ui/Placeholder";
import { Section } from "../ui/Section";
import { formatCount, formatList } from "../ui/text";
import { atlasRows, useSpecimenIntake } from "./specimens";

export function AtlasPage({ id }: { id: string }) {
  const { build, error } = useBuild(atlases, id);
  const [keepsSize, setKeepsSize] = useState(false);
  const intake = useSpecimenIntake();
  const code = useQuery(codeQuery("atlas", () => import("./AtlasResult")));
  if (!build) return <Placeholder error={error} />;
  const downloads = build.downloads.map((offer) =>
    offer.format === "bundle" ? { ...offer, url: `${offer.url}?keep_size=${keepsSize}` } : offer,
  );
  const atlas = { ...build, downloads };
  const AtlasResult = code.data;
  return (
    <>
      <div class={atlas.result ? "job" : "job page"}>
        <BuildHeading
          noun="atlas"
          build={atlas}
          routes={atlases}
          summary={<a href="#specimens">{describeCounts(atlas.counts)}</a>}
          download="Download all"
        />
        <Doubts {...atlas} />
        {atlas.result &&
          (AtlasResult ? (
            <AtlasResult {...{ atlas, keepsSize }} onKeepsSize={setKeepsSize} />
          ) : (
            <Placeholder error={code.error} />
          ))}
      </div>
      <div class="page" id="specimens">
        <Section title="Specimens">
          <small>
            The doubtful come first: open a row to inspect and correct it, and the atlas follows. Side is against the
            atlas’s, and Matched is the share of the atlas, then of the specimen.
          </small>
          {atlas.ignored.length > 0 && (
            <Notice tone="info" title={`${formatCount(atlas.ignored.length, "file")} not used`}>
              {formatList(atlas.ignored)}. A landmark file goes with the mesh of the same name, and a table of
              covariates is added under Groups.
            </Notice>
          )}
          <AddFiles
            intake={intake}
            title="Add specimens"
            to="atlas"
            add={(files, watch) => atlases.add(id, files, watch)}
          />
          <SpecimenTable
            id={id}
            rows={atlasRows(atlas)}
            replace={(row, file, watch) => atlases.replace(id, row, file, watch)}
            actions={(specimen) => <Actions atlas={atlas} specimen={specimen} />}
          />
        </Section>
      </div>
    </>
  );
}

/** It stands above the statistics, since the table lies below the fold. */
function Doubts({ result, rows }: Atlas) {
  const doubtful = rows.filter(({ is_doubtful, is_used }) => is_doubtful && is_used);
  const lost = rows.filter(({ status, use }) => (status === "failed" || status === "excluded") && use !== "exclude");
  if (!result || doubtful.length + lost.length === 0) return null;
  return (
    <Notice tone="warning">
      {doubtful.length > 0 && `The statistics include ${formatCount(doubtful.length, "doubtful specimen")}. `}
      {lost.length > 0 && `The statistics lack ${formatCount(lost.length, "specimen")} that could not be used. `}
      <a href="#specimens">See which</a>
    </Notice>
  );
}

function Actions({ atlas, specimen: { row, name, status, use, is_used } }: { atlas: Atlas; specimen: Specimen }) {
  const action = useAction();
  const isOut = use === "exclude" || status === "excluded";
  const next = use === "exclude" ? "auto" : isOut ? "include" : "exclude";
  return (
    <>
      <IconButton
        label={`${isOut ? "Include" : "Exclude"} ${name}`}
        icon={isOut ? EyeOff : Eye}
        onClick={() => action.run(() => atlases.setUse(atlas.id, row, next))}
      />
      {atlas.status === "succeeded" && is_used ? (
        <DownloadLink
          look="icon-button minor"
          label={`The atlas’s mesh on ${name}`}
          url={atlases.meshUrl(atlas.id, row)}
        />
      ) : (
        <span class="icon-button minor blank" />
      )}
      <Problem error={action.error} />
    </>
  );
}
