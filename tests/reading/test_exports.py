"""One known series, written as each publisher, program or locale writes it, and read back without help."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest

from boems_core.reading.files.source import Upload
from boems_core.reading.loading import load_dataset
from boems_core.reading.options import ReadOptions

VALUES = np.random.default_rng(0).uniform(800, 2600, 40).round(2)
FRENCH = ["janv.", "févr.", "mars", "avr.", "mai", "juin", "juil.", "août", "sept.", "oct.", "nov.", "déc."]
GERMAN = ["Januar", "Februar", "März", "April", "Mai", "Juni", "Juli", "August", "September", "Oktober"]
GERMAN += ["November", "Dezember"]


@dataclass
class Export:
    """`row` is a template for one line. See `cells` for what it can use."""

    head: str
    row: str
    step: str = "D"
    foot: str = ""
    encoding: str = "utf-8"
    options: dict = field(default_factory=dict)

    @property
    def times(self):
        return pd.date_range("2019-01-01", periods=len(VALUES), freq=self.step)

    def upload(self):
        rows = [self.row.format(**cells(place, time)) for place, time in enumerate(self.times)]
        lines = [*filter(None, [self.head]), *rows, self.foot]
        return Upload("export.csv", "\n".join(lines).encode(self.encoding))


def cells(place, time):
    value = VALUES[place]
    grouped = f"{value:,.2f}"
    return {
        "t": time,
        "end": time + pd.Timedelta(days=6),
        "later": time + pd.DateOffset(months=2),
        "half": 1 + time.month // 7,
        "odd": place % 2,
        "v": value,
        "i": place,
        "n": place + 1,
        "other": round(place * 7 % 11 + 0.5, 1),
        "comma": f"{value:.2f}".replace(".", ","),
        "de": grouped.translate(str.maketrans(",.", ".,")),
        "fr": grouped.translate(str.maketrans(",.", "\u00a0,")),
        "ch": grouped.replace(",", "'"),
        "mois": FRENCH[time.month - 1],
        "monat": GERMAN[time.month - 1],
        "roman": ["I", "II", "III", "IV"][time.quarter - 1],
        "unix": int(time.timestamp()),
        "serial": (time - pd.Timestamp("1899-12-30")).days,
        "decimal": time.year + (time.month - 0.5) / 12,
        "word": ["Rent", "Coffee, large", "Shop #4", "Café"][place % 4],
    }


EXPORTS = {
    "FRED": Export("observation_date,GDPC1", "{t:%F},{v}", "QS"),
    "FRED text": Export(
        "Title:               Real GDP\nSeries ID:           GDPC1\nDate Range:          2019-01-01 to 2028-10-01\n"
        "Last Updated:        2020-03-26 7:51 AM CDT\nNotes:               BEA Account Code: A191RX\n\nDATE          VALUE",
        "{t:%F}  {v:9.3f}",
        "QS",
    ),
    "NOAA daily": Export(
        '"STATION","NAME","LATITUDE","DATE","TMAX","TMAX_ATTRIBUTES"',
        '"USW00094728","NY CITY, NY US","40.77","{t:%F}","{v}",",,W,2400"',
    ),
    "NOAA at a glance": Export(
        "Contiguous U.S., Average Temperature\nUnits: Degrees Fahrenheit\nBase Period: 1901-2000\nMissing: -99\n"
        "Date,Value,Anomaly",
        "{t:%Y%m},{v},{other}",
        "MS",
    ),
    "NOAA CO2": Export(
        "# Use of these data\n#\nyear,month,decimal date,average,deseasonalized,ndays,sdev,unc",
        "{t.year},{t.month},{decimal:.4f},{v},{other},-1,-9.99,-0.99",
        "MS",
    ),
    "NOAA CO2 text": Export(
        "# Monthly means\n#  year month   decimal   average  unc",
        "  {t.year}   {t.month:2}   {decimal:.3f}   {v:7.2f}  {other:4}",
        "MS",
    ),
    "NOAA buoy": Export(
        "#YY  MM DD hh mm    WSPD  GST\n#yr  mo dy hr mn     m/s  m/s",
        "{t:%Y %m %d %H %M} {v:7.2f} {other:4}",
        "h",
    ),
    "USGS": Export(
        "# Data provided for site 0164\n#\nagency_cd\tsite_no\tdatetime\t68478_00060\t68478_00060_cd\n5s\t15s\t20d\t14n\t10s",
        "USGS\t01646500\t{t:%F}\t{v}\tA",
    ),
    "Met Office": Export(
        "Oxford\nLocation: 450900E 207200N, Lat 51.761 Lon -1.262, 63 metres amsl\n"
        "Estimated data is marked with a * after the value.\n   yyyy  mm    tmax    tmin     sun\n"
        "               degC    degC   hours",
        "   {t.year}  {t.month:2} {v:7.2f} {other:7}     ---",
        "MS",
    ),
    "KNMI": Export(
        "SOURCE: ROYAL NETHERLANDS METEOROLOGICAL INSTITUTE\nTG = Daily mean (in 0.1 degrees)\n\n# STN,YYYYMMDD,   TG,   TN\n",
        "  260,{t:%Y%m%d},{v:8},{other:5}",
    ),
    "DWD": Export("STATIONS_ID;MESS_DATUM;QN_9;TT_TU;eor", "   433;{t:%Y%m%d%H};    3;  {v};eor", "h"),
    "NASA POWER": Export(
        "-BEGIN HEADER-\nDates (month/day/year): 01/01/2019 through 02/09/2019\nT2M     Temperature (C)\n"
        "-END HEADER-\nYEAR,MO,DY,T2M",
        "{t.year},{t.month},{t.day},{v}",
    ),
    "Open-Meteo": Export(
        "latitude,longitude,elevation,utc_offset_seconds,timezone\n52.54,13.41,38.0,0,GMT\n\ntime,temperature_2m (°C)",
        "{t:%Y-%m-%dT%H:%M},{v}",
        "h",
    ),
    "Australian weather": Export(
        "Product code,Bureau of Meteorology station number,Year,Month,Day,Rainfall amount (millimetres),Quality",
        "IDCJAC0009,086071,{t:%Y,%m,%d},{v},Y",
    ),
    "data logger": Export(
        '"TOA5","Station","CR1000","1234","Std.32"\n"TIMESTAMP","RECORD","AirTC_Avg","RH"\n"TS","RN","Deg C","%"\n'
        '"","","Avg","Smp"',
        '"{t:%F %T}",{i},{v},{other}',
        "10min",
    ),
    "HOBO": Export(
        '"Plot Title: 2034"\n"#","Date Time, GMT-05:00","Temp, °F"', "{n},{t:%m/%d/%y %I:%M:%S %p},{v}", "12h"
    ),
    "numbered rows": Export("#,Date,Sales", "{n},{t:%F},{v}"),
    "Yahoo": Export("Date,Open,High,Low,Close,Adj Close,Volume", "{t:%F},{other},9,1,{v},{other},{n}00", "B"),
    "yfinance": Export("Price,Close,High\nTicker,AAPL,AAPL\nDate,,", "{t:%F},{v},{other}", "B"),
    "Nasdaq": Export("Date,Close/Last,Volume,Open", "{t:%m/%d/%Y},${v},{n}000,${other}", "B"),
    "MetaTrader": Export("<DATE>\t<TIME>\t<OPEN>\t<CLOSE>", "{t:%Y.%m.%d\t%T}\t{other}\t{v}", "h"),
    "Stooq": Export("<TICKER>,<PER>,<DATE>,<TIME>,<CLOSE>", "AAPL.US,5,{t:%Y%m%d,%H%M%S},{v}", "30min"),
    "exchange": Export("open_time,open,close", "{unix}000,{other},{v}", "h"),
    "Fama and French": Export(
        "This file was created using the 202401 database.\nThe T-bill return is from Ibbotson, Inc.\n\n,Mkt-RF,SMB",
        "{t:%Y%m},  {v},  {other}",
        "MS",
        "\n Annual Factors: January-December \n,Mkt-RF,SMB\n  2019,  29.47,  -2.04\n  2020,  35.39,   4.51\n\nCopyright 2024",
    ),
    "ECB": Export('"DATE","TIME PERIOD","US dollar/Euro"', '"{t:%F}","{t:%d %b %Y}","{v}"', "B"),
    "Bank of England": Export('"Date","Bank Rate  [a] [b]  IUDBEDR"', '"{t:%d %b %y}","{v}"', "B"),
    "Federal Reserve": Export(
        '"Series Description","Yield at 10 years"\n"Unit:","Percent:_Per_Year"\n"Multiplier:","1"\n"Currency:","NA"\n'
        '"Unique Identifier: ","H15/H15/RIFLGFCY10_N.M"\n"Time Period","RIFLGFCY10_N.M"',
        "{t:%Y-%m},{v}",
        "MS",
    ),
    "Bundesbank": Export(
        ";BBEX3.M.USD;BBEX3.M.USD_FLAGS\n;Euro-Referenzkurs;\nEinheit;USD;\nDimension;Eins;\nStand vom;02.01.2024 15:58:02 Uhr;",
        "{t:%Y-%m};{comma};",
        "MS",
        ";Bemerkung: Die EZB veröffentlicht täglich",
        "cp1252",
    ),
    "ONS": Export(
        '"Title","CPI INDEX 00"\n"CDID","D7BT"\n"Unit","Index"\n"Release date","17-01-2024"\n"Important notes",\n'
        '"2019","107.8"\n"2020","108.7"\n"2019 Q1","106.7"\n"2019 Q2","107.8"',
        '"{t:%Y %^b}","{v}"',
        "MS",
    ),
    "BLS": Export("Series ID,Year,Period,Label,Value", "LNS14,{t.year},M{t:%m},{t:%Y %b},{v}", "MS"),
    "BLS flat file": Export(
        "series_id    \tyear\tperiod\t   value\tfootnote_codes", "CUUR0000SA0  \t{t.year}\tM{t:%m}\t  {v}\t", "MS"
    ),
    "Eurostat": Export(
        "DATAFLOW,LAST UPDATE,freq,unit,geo,TIME_PERIOD,OBS_VALUE,OBS_FLAG",
        "ESTAT:NAMQ(1.0),12/01/24 23:00:00,Q,MEUR,DE,{t.year}-Q{t.quarter},{v},p",
        "QS",
    ),
    "Destatis": Export(
        "Tabelle: 61111-0002\nVerbraucherpreisindex: Deutschland, Monate;;;\n;;Verbraucherpreisindex;Veränderung\n;;2020=100;in (%)",
        "{t.year};{monat};{comma};+1,4",
        "MS",
        "__________\n© Statistisches Bundesamt, 2024\nStand: 15.01.2024 / 10:12:33",
        "cp1252",
    ),
    "INSEE": Export(
        '"Libellé";"Indice des prix";"Codes"\n"idBank";"001759970";""\n"Dernière mise à jour";"12/01/2024 08:45";""\n"Période";"";""',
        '"{t.year}-T{t.quarter}";"{v}";"A"',
        "QS",
    ),
    "Statistics Canada": Export('"REF_DATE","GEO","UOM_ID","VALUE","DECIMALS"', '"{t:%Y-%m}","Canada","17","{v}","1"', "MS"),
    "Statistics Sweden": Export('"Population"\n\n"month" "Total"', '"{t.year}M{t:%m}" {v}', "MS"),
    "Statistics Netherlands": Export('"Perioden";"CPI"', '"{t.year}MM{t:%m}";"{v}"', "MS"),
    "quarters in Roman": Export("Jahr;Quartal;Umsatz", "{t.year};{roman};{de}", "QS"),
    "quarters in words": Export("Quartal;Umsatz", "{t.quarter}. Quartal {t.year};{de}", "QS"),
    "quarters first": Export("Quarter,Sales", "{t.quarter}Q{t:%y},{v}", "QS"),
    "quarters after a colon": Export("DATE,GDP", "{t.year}:Q{t.quarter},{v}", "QS"),
    "quarters after a point": Export("Quarter,GDP", "{t.year}.{t.quarter},{v}", "QS"),
    "quarters after a dash": Export("Quarter,GDP", "{t.year}-{t.quarter},{v}", "QS"),
    "weeks after a dash": Export("year_week,cases", "{t:%G-%V},{v}", "W-MON"),
    "weeks run together": Export("week,cases", "{t:%G%V},{v}", "W-MON"),
    "ISO weeks": Export("week,cases", "{t:%G-W%V},{v}", "W-MON"),
    "Shiller": Export("Date,P", "{t.year}.{t:%m},{v}", "MS"),
    "Google Trends": Export("Category: All categories\n\nWeek,python: (Worldwide)", "{t:%F},{v}", "W"),
    "Google Analytics": Export("# ------\n# All Web Site Data\n# ------\n\nDay Index,Users", '{t:%-m/%-d/%y},"{v:,}"', foot=',"67,000"'),
    "Grafana": Export('sep=,\n"Time","cpu"', "{t:%F %T},{v} ms", "min"),
    "grid operator": Export(
        '"MTU (CET/CEST)","Price [EUR/MWh]","Currency"', '"{t:%d.%m.%Y %H:%M} - {t:%d.%m.%Y %H}:59","{v}","EUR"', "12h"
    ),
    "German Excel": Export("Datum;Umsatz €;;", "{t:%d.%m.%Y};{de} €;;", "MS", ";;;\nSumme;67.000,00 €;;", "cp1252"),
    "German weekdays": Export("Datum;Wert", "Mo, {t:%d.%m.%Y};{comma}", "W-MON"),
    "German long dates": Export("Datum;Wert", "Montag, {t.day}. {monat} {t.year};{comma}", "W-MON"),
    "German clock": Export("Zeit;Wert", "{t:%d.%m.%Y %H:%M} Uhr;{comma}", "12h"),
    "French Excel": Export("Mois;Chiffre d'affaires", "{mois}-{t:%y};{fr} €", "MS", encoding="cp1252"),
    "French long dates": Export("Date;Ventes", "mardi {t.day} {mois} {t.year};{fr}", "W-TUE"),
    "Swiss Excel": Export("Datum;Betrag", "{t:%d.%m.%y};CHF {ch}"),
    "Russian Excel": Export("Дата;Выручка за день", "{t:%d.%m.%Y};{comma}", encoding="cp1251", options={"encoding": "cp1251", "y": "Выручка за день"}),
    "Japanese Excel": Export("日付,売上高", "{t.year}年{t.month}月{t.day}日,{v}", encoding="cp932", options={"encoding": "cp932", "y": "売上高"}),
    "Korean dates": Export("date,value", "{t:%Y. %m. %d.},{v}"),
    "Excel's Unicode text": Export("Month\tSales", '{t:%b-%y}\t"{v:,}"', "MS", encoding="utf-16"),
    "Excel's accounting": Export("Date, Sales ", '{t:%-d-%b-%y}," ${v:,.2f} "'),
    "Excel's day counts": Export("Date,Sales", "{serial},{v}"),
    "Excel's long dates": Export("Date\tSales", "{t:%A, %B %-d, %Y}\t{v:,}"),
    "a table away from the corner": Export(",,,\n,Sales report,,\n,Printed,2024-03-01,\n,,,\n,Date,Sales,", ",{t:%F},{v},"),
    "a remark beside the table": Export("Date,Sales,,", "{t:%F},{v},,", foot=",,,Average\n,,,1700.5"),
    "a header of two rows": Export(",Sales,Costs\nMonth,(EUR),(EUR)", "{t:%b %Y},{v},{other}", "MS", options={"y": "Sales"}),
    "bank statement": Export(
        '"Konto:";"DE12 3456";\n"Von:";"01.01.2019";\n"Kontostand:";"1.234,56 EUR";\n\n'
        '"Buchungstag";"Wertstellung";"Verwendungszweck";"BLZ";"Betrag (EUR)";',
        '"{t:%d.%m.%Y}";"{t:%d.%m.%Y}";"{word}";"{n}0070024";"{de}";',
    ),
    "card statement": Export("Posting Date,Description,Check Number,Amount,Balance", '{t:%m/%d/%Y},"{word}",{n}7,{v},{other},,'),
    "orders": Export("Order No,Order Date,Customer,Unit Sales", '{n}3,{t:%F},"{word}",{v}'),
    "pandas": Export(",date,value", "{i},{t:%F %T}+00:00,{v}", "h"),
    "pandas twice": Export(",Unnamed: 0,ds,load", "{i},{n},{t:%F},{v}"),
    "pandas series": Export(",0", "{t:%F},{v}"),
    "pandas printed": Export("              load  wind\ndate", "{t:%F} {v:7.2f} {other:5}", foot="\n[40 rows x 2 columns]"),
    "pandas weeks": Export("week,load", "{t:%F}/{t:%F},{v}", "W-MON"),
    "write.csv": Export('"","date","load"', '"{n}",{t:%F},{v}'),
    "write.csv2": Export('"";"date";"load"', '"{n}";{t:%F};{comma}'),
    "write.table": Export('"date" "load"', '"{n}" {t:%F} {v}'),
    "Stata": Export("month,load", "{t.year}m{t.month},{v}", "MS"),
    "SAS": Export("date,load", "{t:%d%^b%Y:%T},{v}", "h"),
    "Oracle": Export("DAY,LOAD", "{t:%d-%^b-%y %I.%M.%S}.000000000 {t:%p},{v}", "h"),
    "psql": Export("    day     |  load\n------------+--------", " {t:%F} | {v:7}", foot="(40 rows)"),
    "MySQL": Export("+------------+---------+\n| day        | load    |\n+------------+---------+", "| {t:%F} | {v:7} |", foot="+------------+---------+"),
    "Markdown": Export("| day | load |\n|:--|--:|", "| {t:%F} | {v} |"),
    "JavaScript": Export("time,load", "{t:%a %b %d %Y %T} GMT+0100 (Central European Standard Time),{v}", "h"),
    "mail dates": Export("time;load", "{t:%a, %d %b %Y %T} +0000;{v}", "h"),
    "clock first": Export("time,load", "{t:%H:%M %d/%m/%Y},{v}", "12h"),
    "web server": Export("time,load", "{t:%d/%b/%Y:%T} +0000,{v}", "h"),
    "savetxt": Export("# time load", "{unix:.18e} {v:.18e}", "h"),
    "no header": Export("", "{t:%F},{v}"),
    "no header, spaces": Export("", "{t:%F %H:%M} {v}", "h"),
    "no header, decimal commas": Export("", "{t:%d.%m.%Y} {comma}"),
    "every line in quotes": Export('"date,load"', '"{t:%F},{v}"'),
    "hours as hundreds": Export("Date,Time,Load", "{t:%F,%H%M},{v}", "h"),
    "hours as ranges": Export("Date,Hour,Load", "{t:%F,%H:%M - %H:59},{v}", "h"),
    "ordinal dates": Export("date,flow", "{t:%Y-%j},{v}"),
    "ordinal dates run together": Export("date,flow", "{t:%Y%j},{v}"),
    "SAP periods": Export("period,cost", "{t:%Y}-0{t:%m},{v}", "MS"),
    "months under any name": Export("when,y", "{t:%Y%m},{v}", "MS"),
    "weeks under Prophet's name": Export("ds,y", "{t:%G%V},{v}", "W-MON"),
    "weeks after a point": Export("KW;Absatz", "{t:%G.%V};{comma}", "W-MON"),
    "Spanish quarters": Export("anio,trimestre,tasa", "{t.year},T{t.quarter},{v}", "QS"),
    "Brazilian quarters": Export("ano;trimestre;taxa", "{t.year};{t.quarter}º trimestre;{comma}", "QS"),
    "Dutch quarters": Export("jaar;kwartaal;omzet", "{t.year};K{t.quarter};{comma}", "QS"),
    "half years": Export("année;semestre;ventes", "{t.year};S{half};{comma}", "6MS"),
    "ISO ranges": Export("Week,interest", "{t:%F} - {end:%F},{v}", "W-MON"),
    "German ranges": Export("Woche;Wert", "{t:%d.%m.}–{end:%d.%m.%Y};{comma}", "W-MON"),
    "ranges without spaces": Export("Woche;Wert", "{t:%d.%m.%Y}-{end:%d.%m.%Y};{comma}", "W-MON"),
    "American ranges": Export("Week,Users", "{t:%-m/%-d/%y} to {end:%-m/%-d/%y},{v}", "W-MON"),
    "ranges with one year": Export("Week,Users", '"{t:%b %-d} - {end:%b %-d, %Y}",{v}', "W-MON"),
    "packed ranges": Export("Week,Users", "{t:%Y%m%d}-{end:%Y%m%d},{v}", "W-MON"),
    "ranges with clocks": Export("Week;Users", "{t:%F} 00:00 - {end:%F} 23:59;{v}", "W-MON"),
    "numbered ranges": Export("Week,Users", "Week {t:%V} ({t:%F} - {end:%F}),{v}", "W-MON"),
    "ranges of days": Export("Week\tUsers", "{t:%b %-d}-{end:%-d, %Y}\t{v}", "MS"),
    "ranges of days first": Export("Week,Users", "{t.day}-{end:%-d %b %Y},{v}", "MS"),
    "ranges of months": Export("Period,Rate", "{t:%b}-{later:%b %Y},{v}", "MS"),
    "a price before the sales": Export("Month;Shop;Price;Sales", "{t:%Y-%m};north;{other};{v}", "MS"),
    "a promotion before the count": Export("date,promo,open,riders", "{t:%F},{other},{odd},{v}"),
    "day of the year": Export("Year,DOY,Flow", "{t:%Y,%j},{v}"),
}  # fmt: skip


@pytest.mark.parametrize("name", EXPORTS)
def test_export_gives_the_series_that_was_written(name):
    export = EXPORTS[name]
    frame = load_dataset(export.upload(), ReadOptions(**export.options)).to_frame()
    assert frame.shape == (len(VALUES), 2)
    assert frame.iloc[:, 0].tolist() == export.times.tolist()
    assert frame.iloc[:, 1].tolist() == VALUES.tolist()
