"""What artifacts read, and where their snapshots and feedback go."""

from memseek.catalog.checks.parameters import check_call, check_parameters
from memseek.catalog.checks.templates import check_templates
from memseek.catalog.defaults import resolve
from memseek.catalog.errors import shown
from memseek.catalog.models.artifacts import Artifact
from memseek.catalog.models.catalog import Catalog


def check(catalog: Catalog) -> None:
    for artifact in catalog.artifacts:
        check_parameters(artifact)
        _check_blocks(catalog, artifact)
        _check_snapshot(catalog, artifact)
        _check_review(catalog, artifact)
    for setting in (catalog.answers, catalog.feedback):
        if "collection" in setting.model_fields_set:
            setting.require_known("collection", setting.collection, catalog.collection_names, "collection")
    if catalog.answers.model:
        catalog.answers.require_known("model alias", catalog.answers.model, catalog.models.aliases, "model")


def _check_blocks(catalog: Catalog, artifact: Artifact) -> None:
    parameters = dict.fromkeys(artifact.parameters, ())
    used = check_templates(
        artifact, artifact.template, parameters | dict.fromkeys(artifact.blocks, ()), "template"
    )
    for name, block in artifact.blocks.items():
        if name not in used:
            artifact.fail("template", f"the template never uses the block {shown(name)}", "blocks", name)
        if block.view:
            check_templates(block, block.args, parameters, "args")
            check_call(block, resolve(block, "view", block.view, catalog.views, "view"), block.args, "args")
        elif document := block.document:
            check_templates(document, document.entity, parameters, "entity")
            for index, collection in enumerate(document.collections):
                document.require_known(
                    "collection", collection, catalog.collection_names, "collections", index
                )


def _check_snapshot(catalog: Catalog, artifact: Artifact) -> None:
    if snapshot := artifact.snapshot:
        check_templates(snapshot, snapshot.spec(), dict.fromkeys(artifact.parameters, ()))
        if (
            resolve(snapshot, "collection", snapshot.collection, catalog.collections, "collection").mode
            == "event"
        ):
            snapshot.fail(
                "schema", f"a snapshot has a key, and {snapshot.collection} holds events", "collection"
            )


def _check_review(catalog: Catalog, artifact: Artifact) -> None:
    if name := artifact.candidate_processor:
        artifact.require_known(
            "derivation", name, [d.name for d in catalog.derivations], "candidate_processor"
        )
        emit = catalog.derivation(name).emit
        if not (emit.complete and emit.review and set(emit.keys) == set(artifact.complete_keys)):
            message = (
                f"{name} must emit exactly `complete_keys`, with `complete: true` and `review: required`"
            )
            artifact.fail("reference", message, "candidate_processor")
    if learning := artifact.learning:
        documents = [name for name, block in artifact.blocks.items() if block.document]
        learning.require_known("document block", learning.target_block, documents, "target_block")
        reviewed = [other for other in catalog.artifacts if other.lifecycle == "reviewed"]
        resolve(learning, "reviewed artifact", learning.artifact, reviewed, "artifact")
