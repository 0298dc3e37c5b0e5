{% macro count_where(condition) -%}
    count(case when {{ condition }} then 1 end)
{%- endmacro %}

{# A sum of integers. DuckDB's own has 128 bits, which JSON and pandas take for text or floats. #}
{% macro total(value) -%}
    cast(sum({{ value }}) as {{ dbt.type_bigint() }})
{%- endmacro %}
