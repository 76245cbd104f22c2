import { useState } from "preact/hooks";
import { photoSets } from "../api/client";
import type { PhotoSet } from "../api/types";
import { BuildHeading, useBuild } from "../collections/Build";
import { AddFiles } from "../collections/ManyFiles";
import { Select } from "../ui/fields";
import { Notice } from "../ui/Notice";
import { pairAddress } from "../ui/navigation";
import { Placeholder } from "../ui/Placeholder";
import { Section } from "../ui/Section";
import { formatCount } from "../ui/text";
import { Graph } from "./Graph";
import { usePhotoIntake } from "./intake";

type Photo = PhotoSet["rows"][number];

export function PhotoSetPage({ id }: { id: string }) {
  const { build: set, error } = useBuild(photoSets, id);
  const [chosen, setChosen] = useState<number>();
  const intake = usePhotoIntake();
  if (!set) return <Placeholder error={error} />;
  const read = set.rows.filter(({ status }) => status === "succeeded");
  const skipped = set.rows.filter(({ status }) => status === "failed");
  const isDone = set.status === "succeeded";
  const alone = isDone ? read.filter(({ group }) => group === null) : [];
  const groups = isDone ? [...Map.groupBy(read, ({ group }) => group)].filter(([group]) => group !== null) : [];
  const sizes = groups.map(([, photos]) => photos.length).sort((a, b) => b - a);
  const count = isDone
    ? `${read.length - alone.length} of ${set.rows.length} joined`
    : `${read.length} of ${set.rows.length} read`;
  return (
    <div class="job">
      <BuildHeading
        noun="photo set"
        build={set}
        routes={photoSets}
        summary={`${count}, in ${formatCount(set.pairs.length, "verified pair")}`}
        download="Download the database"
      />
      {sizes.length > 1 && (
        <Notice
          tone="warning"
          title={`The photos fall into ${sizes.length} groups, of ${new Intl.ListFormat("en").format(sizes.map(String))}`}
        >
          Each becomes a model of its own, and the smaller are framed in amber. To join them, add photos that show a
          part of both.
        </Notice>
      )}
      <div class="workspace">
        <Graph set={set} chosen={chosen} onChoose={setChosen} />
        <aside class="card tabs scrolling">
          {alone.length > 0 && (
            <Section title={`${formatCount(alone.length, "photo")} ${alone.length > 1 ? "join" : "joins"} nothing`}>
              <ul class="photo-list">
                {alone.map((photo) => (
                  <li key={photo.row}>
                    <button type="button" onClick={() => setChosen(photo.row)}>
                      <Entry id={id} photo={photo} />
                    </button>
                  </li>
                ))}
              </ul>
              <small>The mapper cannot place such a photo. Add some taken between it and the others.</small>
            </Section>
          )}
          {skipped.length > 0 && (
            <Section title={`${formatCount(skipped.length, "file")} skipped`}>
              {skipped.map(({ row, name, message }) => (
                <p key={row}>
                  <b>{name}</b> <small>{message}</small>
                </p>
              ))}
            </Section>
          )}
          {read.length > 1 && <Pairs set={set} photos={read} chosen={chosen} onChoose={setChosen} />}
          <div class="section">
            <AddFiles
              intake={intake}
              title="Add photos"
              to="set"
              add={(files, watch) => photoSets.add(id, files, watch)}
            />
          </div>
        </aside>
      </div>
    </div>
  );
}

function Entry({ id, photo: { row, name } }: { id: string; photo: Photo }) {
  return (
    <>
      <img src={photoSets.previewUrl(id, row)} alt="" loading="lazy" />
      <span>{name}</span>
    </>
  );
}

interface PairsProps {
  set: PhotoSet;
  photos: Photo[];
  chosen?: number;
  onChoose: (row: number) => void;
}

function Pairs({ set, photos, chosen = photos[0].row, onChoose }: PairsProps) {
  const [wanted, setWanted] = useState<number>();
  const byRow = new Map(set.rows.map((photo) => [photo.row, photo]));
  const partners = set.pairs
    .filter(({ source, target }) => source === chosen || target === chosen)
    .map(({ source, target, inliers }) => ({ row: source === chosen ? target : source, inliers }))
    .sort((a, b) => b.inliers - a.inliers);
  const others = photos.filter(({ row }) => row !== chosen && partners.every((partner) => partner.row !== row));
  const other = others.find(({ row }) => row === wanted) ?? others[0];
  const names = (among: Photo[]) => Object.fromEntries(among.map(({ row, name }) => [row, name]));
  return (
    <Section title="Pairs">
      <Select label="Photo" choices={names(photos)} value={String(chosen)} onChange={(row) => onChoose(Number(row))} />
      <ul class="photo-list" aria-label="Verified pairs">
        {partners.map(({ row, inliers }) => (
          <li key={row}>
            <a href={pairAddress(set.id, chosen, row)}>
              <Entry id={set.id} photo={byRow.get(row) as Photo} />
              <small class="numeric">{formatCount(inliers, "inlier")}</small>
            </a>
          </li>
        ))}
      </ul>
      {other && (
        <div class="row other-pair">
          <Select
            label="Not joined to it"
            choices={names(others)}
            value={String(other.row)}
            onChange={(row) => setWanted(Number(row))}
          />
          <a class="button" href={pairAddress(set.id, chosen, other.row)}>
            Open
          </a>
        </div>
      )}
      <small>A pair that you open is matched by itself, so its count differs from the database’s.</small>
    </Section>
  );
}
