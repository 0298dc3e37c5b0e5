{# What dbt's own macros lack. Sums are done on seconds since 1970, which no clock change disturbs. #}

{% macro add_days(date, days) -%}
    cast({{ dbt.dateadd('day', days, date) }} as date)
{%- endmacro %}

{% macro today() -%}
    cast({{ dbt.current_timestamp() }} as date)
{%- endmacro %}

{% macro since() -%}
    cast('{{ var('since') }}' as date)
{%- endmacro %}

{# The greatest multiple of `step` that is not above `value`. #}
{% macro round_down(value, step) -%}
    cast(floor(({{ value }}) / {{ step }}) as {{ dbt.type_bigint() }}) * {{ step }}
{%- endmacro %}

{% macro to_epoch(instant) -%}
    {{ adapter.dispatch('to_epoch', 'gateline')(instant) }}
{%- endmacro %}

{% macro duckdb__to_epoch(instant) -%} (epoch_us({{ instant }}) // 1000000) {%- endmacro %}
{% macro bigquery__to_epoch(instant) -%} unix_seconds({{ instant }}) {%- endmacro %}

{% macro to_instant(epoch) -%}
    {{ adapter.dispatch('to_instant', 'gateline')(epoch) }}
{%- endmacro %}

{% macro duckdb__to_instant(epoch) -%} to_timestamp({{ epoch }}) {%- endmacro %}
{% macro bigquery__to_instant(epoch) -%} timestamp_seconds({{ epoch }}) {%- endmacro %}

{# The instant at which the clocks of a zone show noon on a date. #}
{% macro local_noon(date, zone) -%}
    {{ adapter.dispatch('local_noon', 'gateline')(date, zone) }}
{%- endmacro %}

{% macro duckdb__local_noon(date, zone) -%} timezone({{ zone }}, {{ date }} + time '12:00:00') {%- endmacro %}
{% macro bigquery__local_noon(date, zone) -%} timestamp(datetime({{ date }}, time '12:00:00'), {{ zone }}) {%- endmacro %}

{# What the clocks of a zone show at an instant. #}
{% macro local_time(instant, zone) -%}
    {{ adapter.dispatch('local_time', 'gateline')(instant, zone) }}
{%- endmacro %}

{% macro duckdb__local_time(instant, zone) -%} timezone({{ zone }}, {{ instant }}) {%- endmacro %}
{% macro bigquery__local_time(instant, zone) -%} datetime({{ instant }}, {{ zone }}) {%- endmacro %}

{# The seconds of a text H:MM:SS, or null for any other text. #}
{% macro clock_seconds(text) -%}
    ({% for unit in [3600, 60, 1] -%}
    {{ unit }} * {{ adapter.dispatch('number_in', 'gateline')(text, loop.index) }}{{ ' + ' if not loop.last }}
    {%- endfor %})
{%- endmacro %}

{% macro duckdb__number_in(text, part) -%} cast(try_cast(split_part({{ text }}, ':', {{ part }}) as integer) as bigint) {%- endmacro %}
{% macro bigquery__number_in(text, part) -%} safe_cast(split({{ text }}, ':')[safe_ordinal({{ part }})] as int64) {%- endmacro %}
