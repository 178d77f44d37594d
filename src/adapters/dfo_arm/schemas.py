"""Parses XML with no entities and no network, and checks it against ESMA's schemas in the operator's folder."""

from pathlib import Path
from threading import Lock

from lxml import etree

from dfo_arm.writing import NAMESPACE
from dfo_trade_engine.errors import InputError, SettingsError

_XSD = "{http://www.w3.org/2001/XMLSchema}"
_MESSAGES = ("head.003.001.01", "head.001.001.01", "auth.016.001.01", "auth.031.001.01")


def parse(xml: bytes) -> etree._Element:
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, load_dtd=False, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(xml, parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"It is not well-formed XML (line {error.lineno}).") from None
    if root.getroottree().docinfo.doctype:
        raise InputError("It has a DOCTYPE, which ISO 20022 forbids.")
    return root


class Schemas:
    """The envelope's wildcards are strict, so all four are loaded through one driver schema."""

    def __init__(self, folder: Path) -> None:
        driver = etree.Element(f"{_XSD}schema")
        for message in _MESSAGES:
            if len(found := list(folder.glob(f"{message}*.xsd"))) != 1:
                raise SettingsError(f"{folder} must hold exactly one {message}*.xsd, and has {len(found)}.")
            location = found[0].resolve().as_uri()
            etree.SubElement(driver, f"{_XSD}import", namespace=NAMESPACE + message, schemaLocation=location)
        try:
            self._schema = etree.XMLSchema(driver)
        except etree.XMLSchemaParseError as error:
            raise SettingsError(f"The schemas in {folder} cannot be loaded: {error}") from None
        self._lock = Lock()

    def check(self, root: etree._Element) -> None:
        with self._lock:
            try:
                self._schema.assertValid(root)
            except etree.DocumentInvalid as error:
                raise InputError(f"It fails ESMA's schemas: {str(error).replace(NAMESPACE, '')!r:.400}") from None
