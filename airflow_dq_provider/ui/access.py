"""Who is asking, and what Airflow's auth manager lets them see and do."""

import hmac
from functools import cached_property
from typing import Annotated

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.resource_details import DagAccessEntity, DagDetails
from airflow.api_fastapi.common.db.common import SessionDep
from airflow.api_fastapi.core_api.security import GetUserDep
from airflow.configuration import conf
from airflow.models.dag import DagModel
from airflow.models.dagbundle import DagBundleModel
from airflow.models.team import Team
from fastapi import Depends, HTTPException
from sqlalchemy import select


class Viewer:
    """The user behind one request."""

    def __init__(self, user: GetUserDep, session: SessionDep) -> None:
        self._user, self._session = user, session

    @property
    def name(self) -> str:
        return self._user.get_name()

    @property
    def form_token(self) -> str:
        """Our forms carry it. Another site can make a browser send its cookie, but cannot know this."""
        message = f"data-quality form of {self._user.get_id()}"
        return hmac.new(conf.get("api", "secret_key").encode(), message.encode(), "sha256").hexdigest()

    def readable_dags(self) -> list[str]:
        listed = get_auth_manager().get_authorized_dag_ids(user=self._user, session=self._session)
        return sorted(filter(self.may_read, listed))

    def may_read(self, dag_id: str) -> bool:
        """Results say what XCom says, so they take the same right wherever they are kept."""
        return get_auth_manager().is_authorized_dag(
            method="GET", access_entity=DagAccessEntity.XCOM, details=self._details(dag_id), user=self._user
        )

    def may_edit(self, dag_id: str) -> bool:
        return get_auth_manager().is_authorized_dag(
            method="PUT", details=self._details(dag_id), user=self._user
        )

    def require_read(self, dag_id: str) -> None:
        if not self.may_read(dag_id):
            raise HTTPException(403, "This page needs the right to read the DAG's XComs.")

    def require_edit(self, dag_id: str) -> None:
        if not self.may_edit(dag_id):
            raise HTTPException(403, "Acting on an incident needs the right to edit its DAG.")

    def require_own_form(self, token: str) -> None:
        if not hmac.compare_digest(token.encode(), self.form_token.encode()):
            raise HTTPException(403, "The form did not come from the incident's page. Open it and try again.")

    def _details(self, dag_id: str) -> DagDetails:
        return DagDetails(id=dag_id, team_name=self._teams.get(dag_id))

    @cached_property
    def _teams(self) -> dict[str, str]:
        query = (
            select(DagModel.dag_id, Team.name)
            .join(DagBundleModel, DagModel.bundle_name == DagBundleModel.name)
            .join(DagBundleModel.teams)
        )
        return {row.dag_id: row.name for row in self._session.execute(query)}


ViewerDep = Annotated[Viewer, Depends()]
