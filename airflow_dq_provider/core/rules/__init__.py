"""The rules, one module for each family."""

from airflow_dq_provider.core.rules.base import RULES, Check, FieldCheck, FieldsCheck, RowCheck
from airflow_dq_provider.core.rules.comparisons import (
    EqualToField,
    GreaterThanField,
    LessThanField,
    PredictedBy,
    SatisfiesExpression,
)
from airflow_dq_provider.core.rules.data_diff import DataDiff
from airflow_dq_provider.core.rules.distribution import TimeDistributionSize
from airflow_dq_provider.core.rules.freshness import Freshness
from airflow_dq_provider.core.rules.number_bounds import (
    EqualTo,
    GreaterThan,
    LessThan,
    MaxValue,
    MinValue,
    NotNegative,
    Positive,
)
from airflow_dq_provider.core.rules.presence import AnyNotNull, NotEmpty, NotNull
from airflow_dq_provider.core.rules.queries import FailingRows
from airflow_dq_provider.core.rules.ranges import Between, BetweenTimes
from airflow_dq_provider.core.rules.references import AggregationComparison, ExistsIn, NotExistsIn
from airflow_dq_provider.core.rules.schema import ExpectedSchema
from airflow_dq_provider.core.rules.sets import ExpectedValues, RequiredValues
from airflow_dq_provider.core.rules.support.findings import Finding, RowTest
from airflow_dq_provider.core.rules.text import (
    ContainsCreditCard,
    ContainsEmail,
    ContainsSocialSecurityNumber,
    ContainsUrl,
    IsCreditCard,
    IsType,
    MatchesPattern,
    MaxLength,
    MinLength,
)
from airflow_dq_provider.core.rules.time_bounds import AfterDateTime, BeforeDateTime, NotFuture
from airflow_dq_provider.core.rules.totals import (
    DistinctCount,
    FieldCount,
    Metric,
    RowCount,
    Sum,
    Volumetric,
)
from airflow_dq_provider.core.rules.uniqueness import Unique

__all__ = [
    "RULES",
    "AfterDateTime",
    "AggregationComparison",
    "AnyNotNull",
    "BeforeDateTime",
    "Between",
    "BetweenTimes",
    "Check",
    "ContainsCreditCard",
    "ContainsEmail",
    "ContainsSocialSecurityNumber",
    "ContainsUrl",
    "DataDiff",
    "DistinctCount",
    "EqualTo",
    "EqualToField",
    "ExistsIn",
    "ExpectedSchema",
    "ExpectedValues",
    "FailingRows",
    "FieldCheck",
    "FieldCount",
    "FieldsCheck",
    "Finding",
    "Freshness",
    "GreaterThan",
    "GreaterThanField",
    "IsCreditCard",
    "IsType",
    "LessThan",
    "LessThanField",
    "MatchesPattern",
    "MaxLength",
    "MaxValue",
    "Metric",
    "MinLength",
    "MinValue",
    "NotEmpty",
    "NotExistsIn",
    "NotFuture",
    "NotNegative",
    "NotNull",
    "Positive",
    "PredictedBy",
    "RequiredValues",
    "RowCheck",
    "RowCount",
    "RowTest",
    "SatisfiesExpression",
    "Sum",
    "TimeDistributionSize",
    "Unique",
    "Volumetric",
]
